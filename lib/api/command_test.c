/* `test`: its options, and the files that it reads and writes. */
#include "lib/api/commands.h"
#include "lib/base/encoding.h"
#include "lib/explain/told.h"
#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/system.h"
#include "lib/query/select.h"
#include "lib/render/metrics.h"
#include "lib/render/tests.h"
#include "lib/report/load.h"
#include "lib/report/redact.h"
#include "lib/testrun/testrun.h"

#include <string.h>

enum { SUMMARY_LIMIT = 16 << 20 };

static const double compile_seconds = 300;

static bool check_options(gr_call *call) {
    const gr_options *options = call->options;
    if (options->compile_only && gr_equal(options->via, "driver"))
        return GR_REFUSE(call,
                         "--via driver compiles nothing, so --compile-only has no use with it");
    if (options->sysroot && !options->compile_only)
        return GR_REFUSE(call, "--sysroot loads no driver, so test needs --compile-only with it");
    /* Now, and not after an hour's burn-in. */
    const char *files[] = {options->junit, options->summary, options->prometheus};
    for (size_t i = 0; i < GR_COUNT(files); i++)
        if (files[i] &&
            (gr_is_folder(files[i]) ||
             !gr_is_folder(gr_parent(call->arena, gr_absolute_path(call->arena, files[i])))))
            return GR_REFUSE(call, "%s cannot be written: %s", files[i],
                             gr_is_folder(files[i]) ? "it is a folder"
                                                    : "its folder does not exist");
    return !options->keep || gr_make_folder(call->arena, options->keep, &call->error) ||
           gr_refuse(call);
}

/* A saved report may be a stranger's. Its targets are used, and none of its paths. */
static bool read_targets(gr_call *call, gr_devices *targets, gr_findings *findings) {
    const gr_options *options = call->options;
    gr_report saved = {0};
    gr_report other;
    if (!gr_load_reports(call->arena, options->from, (gr_loading){.parse_paste = gr_parse_paste},
                         &saved, &call->error))
        return gr_refuse(call);
    if (!gr_read_other_gpus(call, &other))
        return false;
    gr_replace_gpus(call, &saved, &other);
    if (options->compile_only && !gr_narrow(call, &saved))
        return false;
    *targets = gr_select_devices(call->arena, &saved, gr_asked_vendor(options));
    targets->known = options->from.count || options->devices_from.count || options->targets.count;
    gr_explain_selection(call->arena, &saved, gr_asked_vendor(options), *targets, findings);
    return true;
}

static bool read_baseline(gr_call *call, gr_test_report *baseline) {
    gr_arena *arena = call->arena;
    const char *path = call->options->baseline;
    gr_buffer file = {0};
    gr_buffer text = {0};
    if (!gr_read_file(arena, path, GR_REPORT_SIZE_LIMIT, &file, &call->error) ||
        !gr_decode_file(arena, file, &text, &call->error) ||
        !gr_decode(arena, text, GR_DOCUMENT, &gr_test_report_shape, baseline, &call->error))
        return GR_REFUSE(call, "--baseline: %s: %s", path, call->error);
    GR_EACH (const gr_test, test, baseline->tests)
        if (test->status == GR_PASSED && test->rate > 0)
            return true;
    return GR_REFUSE(
        call, "--baseline: %s holds no rate. Save one with: gpuready test --level full --json",
        path);
}

static bool read_level(gr_call *call, gr_test_request *request) {
    const gr_options *o = call->options;
    request->full = gr_equal(o->level, "full");
    if (!request->full && (o->duration > 0 || o->memory || o->only.count || o->baseline))
        return GR_REFUSE(call, "--duration, --memory, --only and --baseline need --level full");
    if (o->kernel_log && (!request->full || !gr_is_plain_file(o->kernel_log)))
        return GR_REFUSE(call, "--kernel-log needs --level full, and a file that exists");
    request->kernel_log = o->kernel_log;
    if (o->margin > 0 && !o->baseline)
        return GR_REFUSE(call, "--margin needs --baseline");
    if (o->compile_only && (request->full || o->expected_gpus > 0))
        return GR_REFUSE(call, "--compile-only uses no GPU, so %s has no use with it",
                         request->full ? "--level full" : "--expect-gpus");
    request->stress =
        (gr_stress_options){.seconds = o->duration,
                            .only = gr_split(call->arena, gr_join(call->arena, o->only, ","), ", "),
                            .force = o->force};
    if (o->memory)
        gr_parse_allowance(call->arena, o->memory, &request->stress.allowance, &call->error);
    gr_test_report baseline = {0};
    if (o->baseline && !read_baseline(call, &baseline))
        return false;
    request->baseline = baseline.tests;
    return true;
}

static bool probe(void *listener, gr_survey_plan plan, gr_report *report) {
    gr_call *call = listener;
    if (!gr_probe_here(call, plan, report) || !gr_narrow(call, report))
        return false;
    gr_complete(call, report);
    return true;
}

static bool progress(void *listener, const char *step, double fraction) {
    return gr_report_progress(listener, step, fraction);
}

static bool keep_files(gr_call *call, const gr_suite *suite) {
    const char *folder = call->options->keep;
    GR_EACH (const gr_unit_pointer, item, suite->units) {
        const gr_unit *unit = *item;
        if (!gr_save(call, gr_path(call->arena, folder, unit->source_name), unit->source,
                     strlen(unit->source)) ||
            (unit->image.size && !gr_save(call, gr_path(call->arena, folder, unit->output_name),
                                          unit->image.bytes, unit->image.size)))
            return false;
    }
    return true;
}

static void save_text(gr_call *call, const char *path, const char *before, const char *text) {
    text = gr_format(call->arena, "%s%s", before,
                     call->options->redact ? gr_redact_text(call->arena, text) : text);
    gr_save(call, path, text, strlen(text));
}

/* A step's summary file is shared with the step's other commands. */
static void append_summary(gr_call *call, const gr_test_report *result) {
    const char *path = call->options->summary;
    gr_buffer earlier = {0};
    if (gr_read_start(call->arena, path, 1) &&
        !gr_read_file(call->arena, path, SUMMARY_LIMIT, &earlier, &call->error))
        GR_REFUSE(call, "--summary: %s: %s", path, call->error);
    else
        save_text(call, path, gr_text(&earlier), gr_tests_markdown(call->arena, result));
}

void gr_test_command(gr_call *call, gr_strings arguments, gr_output *output) {
    (void)arguments;
    gr_arena *arena = call->arena;
    const gr_options *options = call->options;
    gr_test_request request = {.pool = &call->pool,
                               .suite = {.via = (gr_route)gr_value_of(gr_route_names, options->via),
                                         .vendor = gr_asked_vendor(options),
                                         .compile_only = options->compile_only,
                                         .portable = options->portable},
                               .limits = {options->timeout > 0 ? options->timeout : compile_seconds,
                                          gr_probe_seconds(options)},
                               .expected_gpus = (int)options->expected_gpus,
                               .margin = options->margin,
                               .probe = probe,
                               .progress = progress,
                               .listener = call};
    gr_findings remarks = {0};
    gr_test_run run;
    if (!read_level(call, &request) || !check_options(call) ||
        !read_targets(call, &request.suite.targets, &remarks) ||
        !gr_run_tests(request, remarks, &run))
        return;

    if (run.result.verdict == GR_SOME_FAILED)
        call->status = GPUREADY_UNMET;
    else if (run.result.verdict == GR_INCOMPLETE)
        call->status = GPUREADY_CANNOT_TELL;
    const char *verdict = gr_verdict_names[run.result.verdict];
    if (options->brief)
        gr_write_reason(&output->text, verdict, run.result.tests);
    else
        gr_write_tests(&output->text, &run.result);
    gr_warn(call, output, run.result.findings);
    output->json = gr_encode(arena, &gr_test_report_shape, &run.result, GR_DOCUMENT);
    if (options->junit)
        gr_save_text(call, options->junit, gr_junit(arena, &run.result));
    if (options->prometheus)
        gr_save_text(
            call, options->prometheus,
            gr_metrics(arena, (gr_measured_run){"test", verdict, .tests = run.result.tests}));
    if (options->summary)
        append_summary(call, &run.result);
    if (options->keep)
        keep_files(call, &run.suite);
}
