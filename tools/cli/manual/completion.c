/* Completion for bash and zsh. */
#include <string.h>

#include "tools/cli/flags.h"
#include "tools/cli/manual/manual.h"
#include "tools/util/phrases.h"
#include "tools/views/escape.h"

static bool takes_path(const struct flag *flag)
{
    return strcmp(flag->value, "FILE") == 0 || strcmp(flag->value, "DIRECTORY") == 0;
}

static bool takes_pid(const struct command *command)
{
    return span_equals(span_of(command->operands), "PID");
}

static const char *names_of(struct arena *arena, const struct command *const *commands)
{
    const char *names = NULL;
    for (; *commands; commands++)
        if (!(*commands)->hidden)
            names = phrase_join(arena, names, " ", (*commands)->name);
    return names;
}

/* The default command also takes whatever is no command's name. */
static void write_cases(struct arena *arena, const struct command *const *commands,
                        void (*write)(struct arena *, const struct command *, const char *pattern))
{
    for (const struct command *const *command = commands + 1; *command; command++)
        if (!(*command)->hidden)
            write(arena, *command, (*command)->name);
    if (commands[0])
        write(arena, commands[0], "*");
}

static void bash_write_command(struct arena *arena, const struct command *command,
                               const char *pattern)
{
    const char *flags = NULL;
    const struct flag *flag;
    printf("    %s)\n        case $previous in\n", pattern);
    command_each_flag (flag, command) {
        const char *choices = flag_choices(arena, flag, " ");
        flags = phrase_join(arena, flags, " ", arena_format(arena, "--%s", flag->name));
        if (!flag->value)
            continue;
        printf("        --%s%s) ", flag->name,
               flag->letter ? arena_format(arena, " | -%c", flag->letter) : "");
        if (takes_path(flag))
            puts("value=-f ;;");
        else
            printf("value=-W words='%s' ;;\n", choices ? choices : "");
    }
    printf("        esac\n        flags='%s'\n", flags);
    printf("        operand=%s\n        ;;\n", command_runs_another(command) ? "-c"
                                               : takes_pid(command)          ? "pid"
                                               : command->operands           ? "-d"
                                                                             : "");
}

static const char bash_tail[] =
    "    esac\n"
    "    for ((at = 2; at < COMP_CWORD; at++)); do\n"
    "        [[ ${COMP_WORDS[at]} == -- ]] || continue\n"
    "        flags='' value=''\n"
    "        ((at + 1 == COMP_CWORD)) || operand=-f\n"
    "    done\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        [[ $current == -* ]] && flags+=' --version' || operand=-d words=$commands\n"
    "    fi\n"
    "    if [[ $value ]]; then\n"
    "        operand=${value#-W}\n"
    "    elif [[ $current == -* ]]; then\n"
    "        operand='' words=$flags\n"
    "    elif [[ $operand == pid ]]; then\n"
    "        operand='' words=$(cd /proc && echo [0-9]*)\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" ${operand:+\"$operand\"} -- \"$current\")\n"
    "    [[ $operand != -[df] ]] || compopt -o filenames 2>/dev/null || :\n"
    "}\n"
    "complete -F _afftrace afftrace\n";

void completion_write_bash(struct arena *arena, const struct command *const *commands)
{
    printf("# bash completion for afftrace, made by: afftrace manual bash\n"
           "_afftrace() {\n"
           "    local commands='%s'\n"
           "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local flags='' value='' words='' operand='' at\n"
           "    COMPREPLY=()\n"
           "    [[ $current != = ]] || current=''\n"
           "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    case ${COMP_WORDS[1]} in\n",
           names_of(arena, commands));
    puts("    help) words=$commands ;;");
    write_cases(arena, commands, bash_write_command);
    fputs(bash_tail, stdout);
}

/* In a description, these would end a field of _arguments. */
static const char *zsh_description(struct arena *arena, const char *help)
{
    char *description = arena_string(arena, span_of(help));
    for (char *at = description; (at = strpbrk(at, "[]:\\"));)
        *at = *at == ':' ? ',' : ' ';
    return description;
}

static const char *zsh_flag(struct arena *arena, const struct flag *flag)
{
    const char *choices = flag_choices(arena, flag, " ");
    const char *spec = arena_format(arena, "--%s%s[%s]", flag->name, flag->value ? "=" : "",
                                    zsh_description(arena, flag->help));
    if (!flag->value)
        return spec;
    const char *action = choices            ? arena_format(arena, "(%s)", choices)
                         : takes_path(flag) ? "_files"
                                            : " ";
    return arena_format(arena, "%s:%s:%s", spec, flag->value, action);
}

static void zsh_write_command(struct arena *arena, const struct command *command,
                              const char *pattern)
{
    const struct flag *flag;
    printf("%s)\n    _arguments -S", pattern);
    command_each_flag (flag, command)
        printf(" \\\n        %s", escape_shell(arena, zsh_flag(arena, flag)));
    if (command->operands)
        printf(" \\\n        '*:%s'", command_runs_another(command) ? ":command:_normal"
                                      : takes_pid(command)          ? "process:_pids"
                                                                    : "trace:_files -/");
    puts("\n    ;;");
}

void completion_write_zsh(struct arena *arena, const struct command *const *commands)
{
    puts("#compdef afftrace\n# made by: afftrace manual zsh\nlocal -a names\nnames=(");
    for (const struct command *const *command = commands; *command; command++)
        if (!(*command)->hidden)
            printf("    %s\n", escape_shell(arena, phrase_join(arena, (*command)->name, ":",
                                                               (*command)->summary)));
    puts(")\n"
         "if [[ $CURRENT == 2 && $PREFIX != -* || $words[2] == help ]]; then\n"
         "    _describe command names || _files -/\n"
         "    return\n"
         "fi\n"
         "local name=$words[2]\n"
         "if [[ $name != -* ]]; then\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "fi\n"
         "case $name in");
    write_cases(arena, commands, zsh_write_command);
    puts("esac");
}
