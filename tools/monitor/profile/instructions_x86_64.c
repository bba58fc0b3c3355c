/* Instructions vary in length and cannot be decoded backwards. So a hint to wait counts only at the
 * program counter itself, or inside a short loop that also holds the program counter. */
#include <string.h>

#include "tools/monitor/profile/instructions.h"

#define PC CODE_REACH
#define LOOP_MAX 96
#define WATCH_LOOP_MAX 24
#define NOP_RUN 6

enum {
    CALL_POLL = 7,
    CALL_SELECT = 23,
    CALL_SCHED_YIELD = 24,
    CALL_EPOLL_WAIT = 232,
    CALL_PSELECT = 270,
    CALL_PPOLL = 271,
    CALL_EPOLL_PWAIT = 281,
};

static int32_t int32_at(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* The length of a pause, a tpause, a umwait or a run of nop; else 0. Compilers pad with longer
 * forms of nop, so only a program that waits, such as OpenBLAS, has such a run. */
static int hint_length(const uint8_t *at)
{
    if (at[0] == 0xf3 && at[1] == 0x90)
        return 2;
    if ((at[0] == 0x66 || at[0] == 0xf2) && at[1] == 0x0f && at[2] == 0xae && at[3] >> 3 == 0x1e)
        return 4;
    return memcmp(at, "\x90\x90\x90\x90\x90\x90", NOP_RUN) == 0 ? NOP_RUN : 0;
}

/* How far back a jump goes from its own start; else 0. */
static int jump_back(const uint8_t *at)
{
    int64_t reach = 0;
    if (at[0] >> 4 == 7 || at[0] == 0xeb)
        reach = 2 + (int8_t)at[1];
    else if (at[0] == 0x0f && at[1] >> 4 == 8)
        reach = 6 + (int64_t)int32_at(at + 2);
    return reach < 0 && reach >= -LOOP_MAX ? (int)-reach : 0;
}

/* The length of a ModRM operand in memory whose address does not depend on `changed`; else 0. */
static int fixed_operand_length(const uint8_t *modrm, int rex, int changed)
{
    int mode = *modrm >> 6;
    bool indexed = (*modrm & 7) == 4;
    int base = modrm[indexed] & 7;
    bool absolute = mode == 0 && base == 5;
    if (mode == 3 || (!absolute && (base | (rex & 1) << 3) == changed))
        return 0;
    if (indexed && ((modrm[1] >> 3 & 7) | (rex & 2) << 2) == changed)
        return 0;
    return 1 + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

/* The length of a cmp or a test, which change nothing but the flags; else 0. */
static int comparison_length(const uint8_t *at)
{
    int prefix = *at >> 4 == 4;
    const uint8_t *opcode = at + prefix;
    int extension = opcode[1] >> 3 & 7;
    int operand = opcode[1] >> 6 == 3 ? 1 : fixed_operand_length(opcode + 1, 0, -1);
    if (*opcode == 0x3c || *opcode == 0xa8)
        return prefix + 2;
    if (*opcode == 0x3d || *opcode == 0xa9)
        return prefix + 5;
    if ((*opcode >= 0x38 && *opcode <= 0x3b) || *opcode == 0x84 || *opcode == 0x85)
        return prefix + 1 + operand;
    if (((*opcode == 0x80 || *opcode == 0x83) && extension == 7) ||
        (*opcode == 0xf6 && extension == 0))
        return prefix + 2 + operand;
    return *opcode == 0x81 && extension == 7 ? prefix + 5 + operand : 0;
}

/* The length of a mov or movzx from an address that the load itself does not change; else 0. */
static int load_length(const uint8_t *at)
{
    int rex = *at >> 4 == 4 ? *at : 0;
    const uint8_t *modrm = at + (rex != 0);
    if (modrm[0] == 0x8a || modrm[0] == 0x8b)
        modrm += 1;
    else if (modrm[0] == 0x0f && (modrm[1] == 0xb6 || modrm[1] == 0xb7))
        modrm += 2;
    else
        return 0;
    int operand = fixed_operand_length(modrm, rex, (*modrm >> 3 & 7) | (rex & 4) << 1);
    return operand ? (int)(modrm - at) + operand : 0;
}

/* A loop that only loads and compares can end only when another thread stores. */
static bool loop_only_watches(const uint8_t *start, const uint8_t *jump)
{
    const uint8_t *comparison = start + load_length(start);
    int length = comparison_length(comparison);
    return length && comparison + length == jump;
}

static bool loop_waits(const uint8_t *start, const uint8_t *jump)
{
    for (const uint8_t *at = start; at < jump; at++)
        if (hint_length(at) && at + hint_length(at) <= jump)
            return true;
    return jump - start <= WATCH_LOOP_MAX && loop_only_watches(start, jump);
}

static bool is_spinning(const uint8_t *bytes)
{
    /* An interrupt lands after the instruction that took the time. */
    for (int back = 0; back <= NOP_RUN; back++) {
        int length = hint_length(bytes + PC - back);
        if (length == NOP_RUN || (length && (back == 0 || back == length)))
            return true;
    }
    for (int jump = PC; jump <= PC + LOOP_MAX; jump++) {
        int reach = jump_back(bytes + jump);
        if (reach && jump - reach <= PC && loop_waits(bytes + jump - reach, bytes + jump))
            return true;
    }
    return false;
}

/* libc's wrappers load the number, with mov $N, %eax, shortly before the syscall. */
static struct code_verdict system_call_judge(const uint8_t *syscall)
{
    struct code_verdict verdict = {.kind = CODE_AFTER_SYSTEM_CALL};
    for (const uint8_t *at = syscall - 5; at > syscall - 24; at--) {
        int32_t number = int32_at(at + 1);
        if (*at != 0xb8 || number < 0 || number > 1023)
            continue;
        verdict.yields = number == CALL_SCHED_YIELD;
        verdict.polls = number == CALL_POLL || number == CALL_SELECT || number == CALL_EPOLL_WAIT ||
                        number == CALL_PSELECT || number == CALL_PPOLL ||
                        number == CALL_EPOLL_PWAIT;
        break;
    }
    return verdict;
}

struct code_verdict code_judge_x86_64(const struct code_around *code)
{
    const uint8_t *before = code->bytes + PC - 2;
    if (before[0] == 0x0f && before[1] == 0x05)
        return system_call_judge(before);
    return (struct code_verdict){.kind = is_spinning(code->bytes) ? CODE_SPIN : CODE_WORK};
}
