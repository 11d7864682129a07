#include "lib/worker/quick_tests.h"

#include "lib/base/quote.h"
#include "lib/os/files.h"
#include "lib/os/system.h"
#include "lib/selftest/session.h"

/* Compilers at once. NVRTC takes one run for each target, and each holds some 150 MB. */
enum { COMPILER_LIMIT = 8 };

static const double held_share = 1.0 / 12; /* of a test's deadline */
static const double release_patience = 2;

typedef struct {
    gr_worker_pool *pool;
    gr_suite *suite;
    gr_time_limits limits;
    gr_strings scratch; /* the environment that keeps a library's temporary files in our folder */
} runner;

typedef const gr_process *worker_pointer;
typedef GR_LIST(worker_pointer) worker_list;

const gr_toolkit *gr_ask_rtc(gr_worker_pool *pool, const gr_runtime *rtc, double seconds) {
    gr_toolkit *toolkit = GR_NEW(pool->arena, gr_toolkit);
    if (rtc->kind != GR_NVRTC) {
        *toolkit = (gr_toolkit){.kind = GR_ROCM, .version = rtc->version, .compiler = rtc->path};
        return toolkit;
    }
    gr_request request = {.job = GR_JOB_DESCRIBE_RTC,
                          .command = GR_STRINGS(pool->arena, rtc->path)};
    gr_delivery delivery =
        gr_collect(pool, gr_dispatch(pool, request, (gr_strings){0}, gr_now() + seconds));
    if (delivery.report.toolkits.count)
        *toolkit = delivery.report.toolkits.at[0];
    toolkit->detail = gr_or(delivery.fault_detail, toolkit->detail);
    toolkit->root = toolkit->compiler = rtc->path;
    return toolkit;
}

static const gr_process *start_unit(const runner *r, const gr_unit *unit) {
    gr_request request = {.job = r->suite->via == GR_VIA_RTC ? GR_JOB_RTC : GR_JOB_COMPILE,
                          .vendor = r->suite->vendor,
                          .source = unit->source,
                          .source_name = unit->source_name,
                          .output_name = unit->output_name};
    gr_strings_add_all(r->pool->arena, &request.command, unit->command);
    gr_strings_add_all(r->pool->arena, &request.command, unit->haste);
    if (!unit->instructions) {
        request.job = GR_JOB_PROGRAM;
        request.devices = r->suite->devices;
        request.run_milliseconds = gr_known((long long)(r->limits.run_seconds * 1000));
    }
    gr_strings environment = {0};
    gr_strings_add_all(r->pool->arena, &environment, r->suite->environment);
    gr_strings_add_all(r->pool->arena, &environment, r->scratch);
    return gr_dispatch(r->pool, request, environment, gr_now() + r->limits.compile_seconds);
}

/* Haste may clash with the user's own options, so a failure is tried again, unless it was late. */
static gr_delivery collect_unit(const runner *r, gr_unit *unit, const gr_process *worker) {
    gr_delivery delivery = gr_collect(r->pool, worker);
    gr_test built = gr_outcome_at(&delivery, 0);
    bool doubtful =
        built.status == GR_FAILED || (unit->headers && unit->headers->status != GR_COMPILED);
    if (!unit->haste.count || !doubtful || built.reason == GR_TIMED_OUT_COMPILING)
        return delivery;
    unit->haste.count = 0;
    return gr_collect(r->pool, start_unit(r, unit));
}

static void finish_unit(const runner *r, gr_unit *unit, const gr_process *worker) {
    gr_delivery delivery = collect_unit(r, unit, worker);
    if (delivery.interrupted) /* its compiler was killed, which it reports as a failure */
        delivery.outcomes.count = 0;
    unit->outcome = gr_outcome_at(&delivery, 0);
    if (delivery.fault == GR_PROBE_CRASHED && r->suite->via == GR_VIA_RTC &&
        r->suite->vendor == GR_AMD)
        unit->outcome.detail = gr_format(
            r->pool->arena,
            "%s\n%s\nhiprtc crashes on a target that it does not know: this one may need "
            "a newer ROCm.",
            gr_quote_command(r->pool->arena, GR_OWN_SHELL, unit->command), unit->outcome.detail);
    unit->image = gr_from_hex(r->pool->arena, gr_or(delivery.image, ""));
    GR_EACH (gr_case, c, r->suite->cases) {
        if (c->unit != unit)
            continue;
        if (unit->outcome.status != GR_COMPILED || !c->device)
            gr_settle(&c->test, unit->outcome);
        else if (!c->kernel)
            gr_settle(&c->test,
                      gr_outcome_at(&delivery, 1 + (size_t)(c->device - r->suite->devices.at)));
    }
}

static void compile_kernels(const runner *r) {
    gr_units units = {0};
    GR_EACH (const gr_unit_pointer, unit, r->suite->units)
        if ((*unit)->instructions)
            GR_PUSH(r->pool->arena, units, *unit);
    worker_list workers = {0};
    for (size_t finished = 0; finished < units.count; finished++) {
        while (workers.count < units.count && workers.count < finished + COMPILER_LIMIT)
            GR_PUSH(r->pool->arena, workers, start_unit(r, units.at[workers.count]));
        finish_unit(r, units.at[finished], workers.at[finished]);
    }
}

static bool awaits_launch(const gr_case *c, const gr_device *device) {
    return c->device == device && c->kernel && !c->test.status;
}

static const gr_process *start_launches(const runner *r, const gr_device *device) {
    gr_arena *arena = r->pool->arena;
    gr_request request = {.job = GR_JOB_LAUNCH};
    GR_PUSH(arena, request.devices, *device);
    const gr_unit *sent = NULL;
    GR_EACH (const gr_case, c, r->suite->cases) {
        if (!awaits_launch(c, device))
            continue;
        if (c->unit != sent)
            gr_strings_add(arena, &request.images, gr_to_hex(arena, c->unit->image));
        sent = c->unit;
        GR_PUSH(arena, request.launches,
                (gr_launch_order){.kernel = gr_known(c->kernel - gr_kernels.at),
                                  .causal = gr_flag_of(c->causal),
                                  .image = {sent != NULL, (long long)request.images.count - 1}});
    }
    if (!request.launches.count)
        return NULL;
    gr_strings environment = gr_quick_environment(arena, device);
    gr_strings_add_all(arena, &environment, r->scratch);
    return gr_dispatch(r->pool, request, environment, gr_now() + r->limits.run_seconds);
}

/* One worker for each GPU, all at once. */
static void launch_kernels(const runner *r) {
    gr_devices devices = r->suite->devices;
    worker_list workers = {0};
    GR_EACH (const gr_device, device, devices)
        GR_PUSH(r->pool->arena, workers, start_launches(r, device));
    for (size_t i = 0; i < workers.count; i++) {
        if (!workers.at[i] && !r->pool->stopped)
            continue;
        gr_delivery delivery = gr_collect(r->pool, workers.at[i]);
        gr_test start = gr_outcome_at(&delivery, 0);
        size_t next = 1;
        GR_EACH (gr_case, c, r->suite->cases) {
            if (c->start && c->device == &devices.at[i] && start.status != GR_PASSED)
                gr_settle(&c->test, start);
            if (awaits_launch(c, &devices.at[i]))
                gr_settle(&c->test, start.status == GR_PASSED
                                        ? gr_outcome_at(&delivery, next++)
                                        : gr_test_outcome(GR_SKIPPED, "the runtime did not start"));
        }
    }
}

/* CUDA's first process on a GPU takes ten times as long to start as the next one, and its last
 * is slow to end. So these start while the compilers work. What they meet, the tests meet too.
 *
 * compute-sanitizer admits one process at a time, so they must leave well before a test's deadline.
 */
static worker_list hold_driver(const runner *r) {
    gr_arena *arena = r->pool->arena;
    worker_list holders = {0};
    gr_request request = {.job = GR_JOB_HOLD,
                          .vendor = r->suite->vendor,
                          .run_milliseconds =
                              gr_known((long long)(r->limits.run_seconds * 1000 * held_share))};
    gr_strings cards = {0};
    GR_EACH (const gr_device, device, r->suite->devices) {
        gr_strings isolation = gr_isolate_device(arena, device);
        const char *card = isolation.count ? gr_or(device->parent_uuid, device->uuid) : "all";
        if (!r->suite->units.count || device->vendor != GR_NVIDIA ||
            gr_strings_contain(cards, card))
            continue;
        gr_strings_add(arena, &cards, card);
        GR_PUSH(arena, holders,
                gr_dispatch(r->pool, request, isolation, gr_now() + r->limits.run_seconds));
    }
    return holders;
}

static void release_driver(const runner *r, worker_list holders) {
    gr_end_lifelines(r->pool->processes, gr_now() + release_patience);
    GR_EACH (const worker_pointer, holder, holders)
        if (*holder)
            gr_wait(r->pool->processes, *holder);
}

void gr_run_suite(gr_worker_pool *pool, gr_suite *suite, gr_time_limits limits) {
    runner r = {pool, suite, limits, {0}};
    /* AMD's libraries write temporary files, and leave them when they crash. */
    const char *error = NULL;
    const char *folder =
        suite->vendor == GR_AMD ? gr_make_temporary_folder(pool->arena, &error) : NULL;
    if (folder)
        r.scratch = gr_scratch_variables(pool->arena, folder);
    gr_unit *program = NULL;
    GR_EACH (const gr_unit_pointer, unit, suite->units)
        if (!(*unit)->instructions)
            program = *unit;
    /* The program takes longest, so it starts first, unless a GPU admits one process at a time. */
    bool shared = true;
    GR_EACH (const gr_device, device, suite->devices)
        shared &= !gr_equal(device->compute_mode, "exclusive");
    const gr_process *worker = program && shared ? start_unit(&r, program) : NULL;
    worker_list holders = hold_driver(&r);
    compile_kernels(&r);
    launch_kernels(&r);
    if (program)
        finish_unit(&r, program, shared ? worker : start_unit(&r, program));
    release_driver(&r, holders);
}
