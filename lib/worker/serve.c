#include "lib/worker/serve.h"

#include "lib/base/quote.h"
#include "lib/catalog/catalog.h"
#include "lib/gpu/rtc.h"
#include "lib/os/channel.h"
#include "lib/os/files.h"
#include "lib/os/system.h"
#include "lib/selftest/toolchain.h"
#include "lib/worker/jobs.h"
#include "probes/probe.h"

#include <string.h>

enum { IMAGE_LIMIT = 24 << 20, LAST_LINES = 6 };

static const double pulse_seconds = 0.25;

void gr_send(const gr_worker *w, gr_reply message) {
    gr_channel_send(w->channel, gr_encode(w->arena, &gr_reply_shape, &message, GR_WIRE));
}

static void announce(void *listener, const char *step) {
    gr_send(listener, (gr_reply){.step = step});
}

static bool pulse(void *listener) {
    gr_worker *w = listener;
    double now = gr_now();
    if (now > w->last_pulse + pulse_seconds) {
        gr_channel_send(w->channel, "\n");
        w->last_pulse = now;
    }
    return !gr_lifeline_ends(0);
}

static void serve_probe(const gr_worker *w) {
    gr_survey survey = {.arena = w->arena,
                        .sysroot = w->request.sysroot,
                        .python = w->request.python,
                        .thorough = w->request.thorough == GR_TRUE,
                        .vendor = w->request.vendor,
                        .progress = w->progress,
                        .pool = w->pool,
                        .deadline = w->deadline};
    const char *error = NULL;
    if (gr_job_supervises(&w->request))
        survey.scratch = gr_make_temporary_folder(w->arena, &error);
    gr_reply message = {0};
    gr_probe outcome = gr_run_probe(w->request.probe, &survey, &message.report);
    GR_PUSH(w->arena, message.report.probes, outcome);
    gr_send(w, message);
}

static void serve_rtc(const gr_worker *w) {
    gr_arena *arena = w->arena;
    gr_strings command = w->request.command;
    const char *error = NULL;
    gr_step(w->progress, gr_about(w->request.vendor)->rtc);
    const gr_rtc *rtc = gr_open_rtc(arena, w->request.vendor, command.at[0], &error);
    if (w->request.job == GR_JOB_DESCRIBE_RTC) {
        gr_toolkit toolkit = {.kind = GR_CUDA, .detail = rtc ? NULL : error};
        gr_reply message = {0};
        if (rtc)
            gr_describe_rtc(arena, rtc, &toolkit);
        GR_PUSH(arena, message.report.toolkits, toolkit);
        gr_send(w, message);
        return;
    }
    gr_buffer image = {0};
    gr_strings options = {.at = command.at + 1, .count = command.count - 1};
    const char *shown = gr_quote_command(arena, GR_OWN_SHELL, command);
    if (rtc && gr_rtc_compile(arena, rtc, w->request.source, options, &image, &error))
        gr_send(w, (gr_reply){.outcome = gr_test_outcome(GR_COMPILED, shown),
                              .image = gr_to_hex(arena, image)});
    else
        gr_send(w, (gr_reply){.outcome = gr_test_outcome(
                                  GR_FAILED, gr_format(arena, "%s\n%s", shown,
                                                       gr_trim_compiler_message(arena, error)))});
}

/* Replies with the build's outcome, then for a program with its outcome on each GPU. */
static void serve_toolchain(const gr_worker *w) {
    const gr_request *request = &w->request;
    gr_compilation compilation = {w->arena,
                                  w->pool,
                                  w->deadline,
                                  request->command,
                                  request->source,
                                  request->source_name,
                                  request->output_name};
    const char *output = NULL;
    gr_reply built = {.outcome = gr_compile(&compilation, &output)};
    bool compiled = built.outcome.status == GR_COMPILED;
    if (compiled && request->job == GR_JOB_COMPILE) {
        gr_buffer image;
        if (gr_read_file(w->arena, output, IMAGE_LIMIT, &image, &built.outcome.detail))
            built.image = gr_to_hex(w->arena, image);
        else
            built.outcome.status = GR_FAILED;
    }
    gr_send(w, built);
    if (!compiled)
        return;
    double limit = gr_now() + ((double)request->run_milliseconds.value / 1000);
    gr_tests runs = gr_run_program(&compilation, output, request->devices,
                                   limit < w->deadline ? limit : w->deadline);
    GR_EACH (const gr_test, run, runs)
        gr_send(w, (gr_reply){.outcome = *run});
}

/* Replies with the end of what it wrote, where a package manager gives its reason. The whole goes
 * into the output file, if one is named. */
static void serve_command(const gr_worker *w) {
    gr_arena *arena = w->arena;
    const gr_process *process =
        gr_start(w->pool, &(gr_launch){.arguments = w->request.command, .deadline = w->deadline});
    gr_wait(w->pool, process);
    bool succeeded = gr_succeeded(process);
    const char *whole = gr_format(arena, "%s\n%s", gr_text(&process->out), gr_text(&process->err));
    const char *error = NULL;
    if (w->request.output_name)
        gr_write_file(arena, w->request.output_name, whole, strlen(whole), &error);
    const gr_buffer *said = succeeded || !process->err.size ? &process->out : &process->err;
    gr_strings lines = gr_split(arena, gr_text(said), "\r\n");
    gr_strings last = GR_STRINGS(
        arena, succeeded ? NULL : gr_format(arena, "it %s", gr_describe_outcome(arena, process)));
    for (size_t i = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0; i < lines.count; i++)
        gr_strings_add(arena, &last, gr_format(arena, "%.400s", lines.at[i]));
    gr_send(w, (gr_reply){.outcome = gr_test_outcome(succeeded ? GR_PASSED : GR_FAILED,
                                                     gr_join(arena, last, "\n"))});
}

static bool dispatch(const gr_worker *w) {
    const gr_request *request = &w->request;
    gr_job job = request->job;
    if (job == GR_JOB_PROBE && (int)request->probe > 0)
        serve_probe(w);
    else if ((job == GR_JOB_DESCRIBE_RTC || job == GR_JOB_RTC) && request->command.count)
        serve_rtc(w);
    else if ((job == GR_JOB_COMPILE || job == GR_JOB_PROGRAM) && request->command.count)
        serve_toolchain(w);
    else if (job == GR_JOB_COMMAND && request->command.count)
        serve_command(w);
    else if (job == GR_JOB_LAUNCH && request->devices.count)
        gr_serve_launches(w);
    else if (job == GR_JOB_STRESS && request->devices.count)
        gr_serve_stress(w);
    else if (job == GR_JOB_PEERS && request->devices.count)
        gr_serve_peers(w);
    else if (job == GR_JOB_HOLD)
        gr_serve_hold(w);
    else if (job == GR_JOB_VITALS || job == GR_JOB_WATCH)
        gr_serve_vitals(w);
    else
        return false;
    return true;
}

/* The request is one line, and the input stays open after it. */
static gr_buffer receive(gr_arena *arena) {
    const char *error = NULL;
    gr_input *input = gr_open_input(arena, "-", true, &error);
    gr_buffer line = {0};
    while (!line.size || line.bytes[line.size - 1] != '\n') {
        char chunk[65536];
        size_t size = sizeof chunk;
        if (!input || !gr_read_input(arena, input, chunk, &size, &error) || !size)
            return (gr_buffer){0};
        gr_append_bytes(arena, &line, chunk, size);
    }
    return line;
}

static void serve(gr_arena *arena, void *data) {
    gr_worker *w = data;
    w->arena = arena;
    gr_channel_send(w->channel, "\n" GR_GREETING "\n");
    const char *error = NULL;
    if (!gr_decode(arena, receive(arena), GR_WIRE, &gr_request_shape, &w->request, &error))
        return;
    w->deadline = gr_now() + ((double)w->request.milliseconds.value / 1000);
    w->progress = (gr_progress){announce, pulse, w};
    w->pool = gr_pool_new(arena);
    if (gr_job_supervises(&w->request)) {
        gr_become_supervisor();
        gr_pool_follow_lifeline(w->pool);
    } else if (!gr_die_with_parent() && w->request.job != GR_JOB_WATCH) {
        /* A watch that is told to stop at once still takes its last samples. */
        return;
    }
    w->served = dispatch(w);
    if (w->served)
        gr_send(w, (gr_reply){.done = GR_TRUE});
}

int gr_serve(void) {
    gr_worker w = {0};
    gr_arena *arena = gr_arena_new();
    if (arena && gr_channel_open(&w.channel))
        gr_guard(arena, serve, &w);
    gr_arena_free(arena);
    return w.served ? 0 : 1;
}
