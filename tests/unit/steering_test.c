/* The decisions about one process's pool, on made-up loads. */
#include "shim/common/counts/levers.h"
#include "tests/unit/tap.h"
#include "tools/steer/counts/decide.h"
#include "tools/steer/steer.h"

#define TICK_MS 25

/* A worker with a BLAS pool for every CPU, among others that do as it does. */
struct world {
    int cpus, workers;
    double hogs;                      /* other busy threads of the job */
    double normal_rate, lowered_rate; /* calls a second */
    uint64_t call_size;
    bool is_all_or_one, makes_way;

    struct pool_history history;
    uint64_t now_ns;
    double calls;
    int lowered_ms, reasons[REASON_TRY_WITHOUT + 1];
};

static int count_now(const struct world *world)
{
    return world->history.setting.count ? world->history.setting.count : world->cpus;
}

static void tick(struct world *world)
{
    int count = count_now(world);
    double contenders = world->workers * count + world->hogs;
    double run = count * fmin(1, world->cpus / contenders);
    world->calls +=
        (count < world->cpus ? world->lowered_rate : world->normal_rate) * TICK_MS / 1e3;
    world->lowered_ms += count < world->cpus ? TICK_MS : 0;
    world->now_ns += TICK_MS * MILLISECONDS;
    struct process_load process = {.run = run,
                                   .wait = count - run,
                                   .fixed = 1,
                                   .teams = 1,
                                   .count = world->cpus,
                                   .is_all_or_one = world->is_all_or_one,
                                   .minds_crowds = !world->makes_way,
                                   .call_size = world->call_size,
                                   .steps = {(unsigned)world->calls}};
    struct shared_load shared = {.cpus = world->cpus,
                                 .capacity = world->cpus,
                                 .fixed = world->workers + world->hogs,
                                 .contenders = contenders,
                                 .teams = world->workers,
                                 .callers = world->workers,
                                 .blas_run = run * world->workers};
    world->reasons[pool_decide(&world->history, &process, &shared,
                               world->now_ns + 100000 * MILLISECONDS, true)]++;
}

static int count_after(struct world *world, int milliseconds)
{
    for (; milliseconds > 0; milliseconds -= TICK_MS)
        tick(world);
    return count_now(world);
}

static void test_workers_come_and_go(void)
{
    struct world world = {16, 1, .normal_rate = 400, .lowered_rate = 2000};
    tap_int(count_after(&world, 2000), 16, "a lone worker has every CPU");
    world.workers = 2;
    tap_int(count_after(&world, 100), 8, "two have half each within 100 ms");
    count_after(&world, 1000);
    world.workers = 4;
    tap_int(count_after(&world, 100), 4, "and four a quarter");
    world.workers = 1;
    tap_int(count_after(&world, 50), 16, "the last has them back within 50 ms");
}

static void test_harm_is_undone(void)
{
    struct world world = {2, 1, 2, .normal_rate = 2000, .lowered_rate = 1000};
    count_after(&world, 60000);
    tap_ok(world.reasons[REASON_DID_NOT_HELP] > 0 && world.lowered_ms < 1200,
           "a change that halves progress is undone, and holds for under 2%% of a minute");

    world = (struct world){2, 1, 2, .normal_rate = 2000, .lowered_rate = 1800};
    count_after(&world, 60000);
    tap_ok(world.lowered_ms < 3000, "one that costs a tenth, for under 5%%");

    world = (struct world){2, 1, 2, .normal_rate = 12, .lowered_rate = 8};
    count_after(&world, 60000);
    tap_ok(world.lowered_ms < 3000, "so is one that hands long calls' CPU time to other work");

    world = (struct world){2, 1, 0.8, .normal_rate = 12, .lowered_rate = 8};
    count_after(&world, 60000);
    tap_ok(world.lowered_ms < 3000, "or leaves it unused");
}

static void test_help_is_kept(void)
{
    struct world world = {2, 2, .normal_rate = 25, .lowered_rate = 75};
    count_after(&world, 60000);
    tap_ok(world.lowered_ms > 59500, "a cure holds, though the calls were too few to prove it");
    world = (struct world){8, 2, .normal_rate = 25, .lowered_rate = 75};
    count_after(&world, 60000);
    tap_ok(world.reasons[REASON_TRY_WITHOUT] > 0,
           "one that leaves room to gain is tried anew in time");

    world = (struct world){8, 3, .normal_rate = 1000, .lowered_rate = 1050, .makes_way = true};
    count_after(&world, 3000);
    tap_ok(world.reasons[REASON_TRY_WITHOUT] > 0,
           "soon, if its gain is unsure and trying is cheap");

    /* Quick calls while it is measured before the change, and slow ones from then on. */
    world = (struct world){2, 2, .normal_rate = 5000, .lowered_rate = 1000};
    count_after(&world, 75);
    world.normal_rate = 200;
    tap_int(count_after(&world, 300), 1, "a change that was blamed for other work returns");
    tap_int(world.reasons[REASON_MISJUDGED], 1, "and the reason says so");
}

static void test_long_calls(void)
{
    struct world world = {2, 2, .normal_rate = 1, .lowered_rate = 1};
    world.call_size = 20 * LEVER_SHORT_CALL;
    tap_int(count_after(&world, 3000), 2, "calls of a second keep their threads through a spell");
    tap_int(count_after(&world, 1500), 1, "but not once it has lasted four times as long");

    world = (struct world){2, 2, .normal_rate = 1, .lowered_rate = 1};
    world.call_size = 4 * LEVER_SHORT_CALL;
    for (int batch = 0; batch < 50; batch++) {
        world.workers = 3;
        count_after(&world, 75);
        world.workers = 1;
        count_after(&world, 125);
    }
    tap_int(world.lowered_ms, 0, "nor do brief spells add up to that");
}

static void test_bursts(void)
{
    struct world world = {2, 1, .normal_rate = 1000, .lowered_rate = 500};
    for (int burst = 0; burst < 100; burst++) {
        world.hogs = 1;
        count_after(&world, 75);
        world.hogs = 0;
        count_after(&world, 225);
    }
    tap_ok(world.lowered_ms <= 100, "bursts that end as soon as it acts are then ignored");
}

static void test_many_cpus(void)
{
    struct world world = {16, 10, .normal_rate = 1, .lowered_rate = 400};
    tap_int(count_after(&world, 100), 1, "ten teams get no more threads than 16 CPUs hold");

    world = (struct world){16, 16, .normal_rate = 1, .lowered_rate = 400};
    pool_take_yield(&world.history, 100000 * MILLISECONDS);
    count_after(&world, 600000);
    tap_int(world.lowered_ms, 600000, "workers that fill the CPUs are never tried on full teams");
    world.workers = 1;
    tap_int(count_after(&world, 200), 1, "the last of a batch keeps its count for a moment");
    tap_int(count_after(&world, 200), 16, "and then has every CPU");

    world = (struct world){16, 1, .normal_rate = 1000, .lowered_rate = 800};
    for (int spell = 0; spell < 20; spell++) {
        world.hogs = 1;
        count_after(&world, 400);
        world.hogs = 0;
        count_after(&world, 100);
    }
    tap_int(world.lowered_ms, 0, "one thread too many, for a moment, changes nothing");
    world.hogs = 0.7;
    count_after(&world, 5000);
    tap_int(world.lowered_ms, 0, "nor does a part of one");
    world = (struct world){16, 1, 1, .normal_rate = 100, .lowered_rate = 800};
    tap_int(count_after(&world, 1500), 15, "one that stays gets its CPU");
    world = (struct world){16, 1, 1, .normal_rate = 1000, .lowered_rate = 1050};
    tap_int(count_after(&world, 1200), 16, "but only where that clearly helps");

    world = (struct world){16, 2, .normal_rate = 100, .lowered_rate = 800, .is_all_or_one = true};
    tap_int(count_after(&world, 1000), 16, "a count that must be all or one is not halved");
    world.workers = 8;
    tap_int(count_after(&world, 1000), 1, "and is 1 among many");
}

static void test_brief_threads(void)
{
    struct world world = {2, 1, .normal_rate = 40, .lowered_rate = 20};
    for (int at = 0; at < 60000; at += TICK_MS) {
        world.hogs =
            world.history.setting.count && world.history.stage_began.time_ns + 150 * MILLISECONDS <
                                               world.history.now.time_ns
                ? 0
                : 0.6;
        tick(&world);
    }
    tap_ok(world.lowered_ms < 1500, "threads that are many only behind the pool are soon ignored");
}

static void test_wrong_yield(void)
{
    struct world world = {16, 1, .normal_rate = 1000, .lowered_rate = 100};
    int yields = 0;
    for (int period = 0; period < 600; period++) {
        count_after(&world, 100);
        if (pool_may_yield(&world.history)) {
            pool_take_yield(&world.history, world.history.now.time_ns);
            yields++;
        }
    }
    tap_ok(yields > 0 && world.lowered_ms <= 50 * yields, "a needless yield is over within 50 ms");
    tap_ok(yields <= 8, "and is soon allowed only seldom");
}

int main(void)
{
    test_workers_come_and_go();
    test_harm_is_undone();
    test_help_is_kept();
    test_long_calls();
    test_bursts();
    test_many_cpus();
    test_brief_threads();
    test_wrong_yield();
    return tap_done();
}
