#include "lib/selftest/toolchain.h"

#include "lib/base/quote.h"
#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/system.h"
#include "lib/selftest/session.h"

#include <string.h>

enum { MESSAGE_LINES = 12, PROGRAM_BUSY = 3 };

const char *gr_trim_compiler_message(gr_arena *arena, const char *message) {
    gr_strings lines = gr_split(arena, message, "\r\n");
    size_t first = 0;
    while (first < lines.count && !gr_contains(lines.at[first], "error") &&
           !gr_contains(lines.at[first], "fatal"))
        first++;
    /* The lines just before an error often say what it is about. */
    first = first == lines.count || first < 3 ? 0 : first - 3;
    gr_strings kept = {0};
    for (size_t i = first; i < lines.count && kept.count < MESSAGE_LINES; i++)
        gr_strings_add(arena, &kept, gr_format(arena, "%.600s", lines.at[i]));
    if (lines.count > kept.count)
        gr_strings_add(arena, &kept,
                       gr_format(arena, "(and %d more lines)", (int)(lines.count - kept.count)));
    return gr_join(arena, kept, "\n");
}

static const char *words_of(gr_arena *arena, const gr_process *process) {
    return gr_trim_compiler_message(
        arena, gr_format(arena, "%s\n%s", gr_text(&process->err), gr_text(&process->out)));
}

gr_test gr_compile(const gr_compilation *c, const char **output) {
    gr_arena *arena = c->arena;
    const char *error = NULL;
    const char *folder = gr_make_temporary_folder(arena, &error);
    const char *source = gr_path(arena, folder, c->source_name);
    if (!folder || !gr_write_file(arena, source, c->source, strlen(c->source), &error))
        return gr_test_outcome(GR_SKIPPED, error);
    *output = gr_path(arena, folder, c->output_name);

    gr_strings arguments = {0};
    gr_strings shown = {0};
    gr_strings_add_all(arena, &arguments, c->command);
    gr_strings_add_all(arena, &arguments, GR_STRINGS(arena, "-o", *output, source));
    gr_strings_add_all(arena, &shown, c->command);
    gr_strings_add_all(arena, &shown, GR_STRINGS(arena, "-o", c->output_name, c->source_name));
    /* The compiler's own temporary files go with our folder, even if it has to be killed. */
    const gr_process *process =
        gr_start(c->pool, &(gr_launch){.arguments = arguments,
                                       .environment = gr_scratch_variables(arena, folder),
                                       .deadline = c->deadline});
    gr_wait(c->pool, process);
    const char *command = gr_quote_command(arena, GR_OWN_SHELL, shown);
    if (gr_succeeded(process) && gr_exists(*output))
        return gr_test_outcome(GR_COMPILED, command);
    const char *message =
        gr_replace(arena, words_of(arena, process), gr_path(arena, folder, ""), "");
    gr_test failure = gr_test_outcome(
        GR_FAILED,
        gr_trim(arena,
                gr_format(arena, "%s\n%s%s\n%s", command, gr_describe_outcome(arena, process),
                          gr_succeeded(process) ? ", and wrote no output" : "", message)));
    if (gr_overran(process))
        failure.reason = GR_TIMED_OUT_COMPILING;
    return failure;
}

static gr_test judge_program(gr_arena *arena, const gr_process *process) {
    if (gr_succeeded(process) && gr_contains(gr_text(&process->out), "right"))
        return gr_test_outcome(GR_PASSED, "built, linked and ran");
    if (process->outcome == GR_NOT_STARTED)
        return gr_test_outcome(
            GR_SKIPPED,
            gr_format(
                arena,
                "the program %s. Set TMPDIR, or TMP on Windows, to a folder where programs may run",
                gr_describe_outcome(arena, process)));
    bool busy = process->outcome == GR_EXITED && process->code == PROGRAM_BUSY;
    return gr_test_outcome(
        busy ? GR_SKIPPED : GR_FAILED,
        gr_trim(arena, gr_format(arena, "the program %s\n%s", gr_describe_outcome(arena, process),
                                 words_of(arena, process))));
}

gr_tests gr_run_program(const gr_compilation *c, const char *program, gr_devices devices,
                        double deadline) {
    gr_arena *arena = c->arena;
    gr_process **runs = (gr_process **)gr_alloc(arena, devices.count * sizeof(gr_process *));
    for (size_t i = 0; i < devices.count; i++) {
        bool isolated = gr_isolate_device(arena, &devices.at[i]).count;
        const char *ordinal = gr_format(arena, "%lld", isolated ? 0 : devices.at[i].ordinal.value);
        runs[i] = gr_start(c->pool,
                           &(gr_launch){.arguments = GR_STRINGS(arena, program, ordinal),
                                        .environment = gr_quick_environment(arena, &devices.at[i]),
                                        .deadline = deadline});
    }
    gr_tests outcomes = {0};
    for (size_t i = 0; i < devices.count; i++) {
        gr_wait(c->pool, runs[i]);
        GR_PUSH(arena, outcomes, judge_program(arena, runs[i]));
    }
    return outcomes;
}
