#include "lib/selftest/suite.h"

#include "lib/plan/flags.h"
#include "lib/query/select.h"
#include "lib/report/target.h"
#include "lib/selftest/hasten.h"
#include "lib/selftest/source.h"

typedef struct {
    gr_arena *arena;
    const gr_report *report;
    const gr_suite_options *options;
    gr_build build;
    gr_suite suite;
} planner;

static gr_case new_case(const planner *p, const char *name, const gr_device *device,
                        const char *target) {
    gr_case c = {.test = gr_new_test(p->arena, name, device), .device = device};
    c.test.target = target;
    c.test.via = p->options->via;
    c.test.where = gr_or(c.test.where, target);
    return c;
}

static void add_settled(planner *p, const char *name, const gr_device *device, gr_test outcome) {
    gr_case c = new_case(p, name, device, device ? device->target : NULL);
    c.device = NULL;
    c.test.status = outcome.status;
    c.test.detail = outcome.detail;
    GR_PUSH(p->arena, p->suite.cases, c);
}

bool gr_can_run_kernels(const gr_report *report, const gr_device *gpu) {
    /* CUDA shows a process one MIG instance, but any one that is asked for. */
    bool instance = gpu->parent_uuid && gpu->state == GR_STATE_HIDDEN &&
                    !gr_variable(report, "CUDA_VISIBLE_DEVICES");
    return gpu->target && (gpu->state == GR_STATE_OK || instance);
}

/* A start that fails says something even when no GPU could be listed. */
static gr_test judge_start(const planner *p) {
    const gr_probe *start = gr_find_probe(p->report, gr_about(p->options->vendor)->runtime_probe);
    const gr_gpu_error *error = start && start->code.known
                                    ? gr_find_gpu_error(p->options->vendor, start->code.value)
                                    : NULL;
    if (error && error->busy)
        return gr_test_outcome(GR_SKIPPED, start->detail);
    if (start && (start->status == GR_PROBE_CRASHED || start->status == GR_PROBE_TIMEOUT ||
                  (error && error->dead)))
        return gr_test_outcome(GR_FAILED, start->detail);
    return (gr_test){0};
}

/* Sorts the GPUs into those that run kernels, those that fail for a dead driver, and the rest. */
static void sort_devices(planner *p) {
    gr_test start = judge_start(p);
    if (start.status) {
        add_settled(p, "driver", NULL, start);
        return;
    }
    gr_devices own = {0};
    bool any_runs = false;
    GR_EACH (const gr_device, gpu, p->report->devices) {
        if (gpu->vendor == p->options->vendor && !gr_is_left_out(p->report, gpu, gpu->vendor)) {
            GR_PUSH(p->arena, own, *gpu);
            any_runs |= gr_can_run_kernels(p->report, gpu);
        }
    }
    GR_EACH (const gr_device, gpu, own) {
        bool counts = gpu->chosen || !any_runs;
        const char *why = gr_or(gpu->detail, "its target is unknown");
        if (gpu->busy)
            add_settled(p, "gpu", gpu, gr_test_outcome(GR_SKIPPED, gpu->busy));
        else if (gr_can_run_kernels(p->report, gpu))
            GR_PUSH(p->arena, p->suite.devices, *gpu);
        else if (gpu->state == GR_STATE_UNUSABLE || (gpu->state == GR_STATE_NO_DRIVER && counts))
            add_settled(p, "driver", gpu, gr_test_outcome(GR_FAILED, why));
        else if (counts)
            add_settled(p, "driver", gpu, gr_test_outcome(GR_SKIPPED, why));
    }
}

/* These build one target at a time. With --portable, NVRTC's PTX is what travels. */
static void plan_single_target(const planner *p, gr_unit *unit, const char *name,
                               const gr_code *code) {
    gr_arena *arena = p->arena;
    const char *ending = code->ptx ? "ptx" : gr_about(p->build.vendor)->code_extension;
    unit->output_name = gr_format(arena, "%s.%s", name, ending);
    if (p->options->plain_clang)
        gr_strings_add_all(
            arena, &unit->command,
            GR_STRINGS(arena, gr_format(arena, "--offload-arch=%s", code->target), "-x", "hip",
                       "-nogpuinc", "-nogpulib", "--cuda-device-only", "--no-gpu-bundle-output",
                       "-O2", "-c",
                       gr_ends_with(code->target, "generic") ? "-mcode-object-version=6" : NULL));
    else
        gr_strings_add(arena, &unit->command,
                       gr_format(arena, "--gpu-architecture=%s",
                                 code->ptx ? gr_virtual_name(arena, code->target) : code->target));
}

static void plan_all_targets(const planner *p, gr_unit *unit, const char *name) {
    gr_arena *arena = p->arena;
    const gr_toolkit *toolkit = p->options->compiler;
    const gr_vendor_info *vendor = gr_about(p->build.vendor);
    bool windows = gr_on_windows(p->report);
    const char *program_ending = windows ? ".exe" : "";
    unit->output_name = gr_format(arena, "%s%s", name,
                                  unit->instructions ? vendor->bundle_extension : program_ending);
    gr_strings_add_all(arena, &unit->command, gr_split(arena, p->suite.flags, " "));
    if (unit->instructions)
        gr_strings_add(arena, &unit->command, vendor->bundle_option);
    else if (toolkit->kind == GR_CUDA && !windows &&
             gr_equal(toolkit->origin, "pip")) /* its nvcc looks in lib64, which is not there */
        gr_strings_add(arena, &unit->command, gr_format(arena, "-L%s/lib", toolkit->root));
}

static gr_unit *find_unit(planner *p, const char *instructions, const gr_code *code) {
    gr_arena *arena = p->arena;
    bool single = p->options->via == GR_VIA_RTC || p->options->plain_clang;
    const char *name = gr_or(instructions, "program");
    if (single)
        name = gr_format(arena, "%s.%s", name, gr_replace(arena, code->target, ":", "."));
    const char *source_name =
        gr_format(arena, "%s.%s", name, gr_about(p->build.vendor)->source_extension);
    GR_EACH (const gr_unit_pointer, unit, p->suite.units)
        if (gr_equal((*unit)->source_name, source_name))
            return *unit;

    gr_unit *unit = GR_NEW(arena, gr_unit);
    *unit = (gr_unit){.instructions = instructions,
                      .source_name = source_name,
                      .command = GR_STRINGS(arena, p->suite.compiler)};
    gr_code only = *code;
    gr_codes codes = single ? (gr_codes){.at = &only, .count = 1} : p->build.codes;
    if (single)
        plan_single_target(p, unit, name, code);
    else
        plan_all_targets(p, unit, name);
    unit->source = instructions
                       ? gr_unit_source(arena, instructions, codes, p->options->compiler->version)
                       : gr_embedded("program.cu");
    GR_PUSH(arena, p->suite.units, unit);
    return unit;
}

static const char *shown_target(gr_arena *arena, const gr_code *code, const gr_device *device) {
    bool jit = device ? gr_match_one_code(arena, code, device, NULL).how != GR_COMPAT_NATIVE
                      : !code->machine_code;
    return jit && code->ptx ? gr_virtual_name(arena, code->target) : code->target;
}

static void add_kernel(planner *p, const gr_kernel *kernel, const gr_code *code,
                       const gr_device *device) {
    gr_arena *arena = p->arena;
    bool embedded = device && p->options->via == GR_VIA_DRIVER;
    if (embedded && !gr_embedded_code(arena, kernel, device->target))
        return;
    const gr_driver *driver = gr_vendor_driver(p->report, GR_NVIDIA);
    const char *api = driver ? driver->api : NULL;
    const char *version = embedded ? api : p->options->compiler->version;
    gr_case c = new_case(p, gr_format(arena, "%s-%s", kernel->operation, kernel->type), device,
                         embedded ? gr_embedded_target(arena, kernel, device->target)
                                  : shown_target(arena, code, device));
    c.kernel = kernel;
    c.test.instructions = kernel->instructions;
    c.test.proven = kernel->proven;
    if (gr_kernel_is_too_new(kernel, version)) {
        c.test.status = GR_SKIPPED;
        c.test.inapplicable = true;
        c.test.detail = gr_format(arena, "needs CUDA %s, and the %s has %s", kernel->cuda,
                                  embedded ? "driver" : "compiler", version);
    } else if (!embedded) {
        c.unit = find_unit(p, kernel->instructions, code);
    }
    if (gr_equal(kernel->proven, "compile"))
        c.device = NULL;
    GR_PUSH(arena, p->suite.cases, c);
    if (gr_equal(kernel->operation, "attention")) {
        c.causal = true;
        c.test.name = gr_format(arena, "%s-causal", c.test.name);
        GR_PUSH(arena, p->suite.cases, c);
    }
}

static void add_cases(planner *p, const gr_code *code, const gr_device *device) {
    if (device) {
        gr_case start = new_case(p, "driver", device, device->target);
        start.start = true;
        GR_PUSH(p->arena, p->suite.cases, start);
    }
    size_t before = p->suite.cases.count;
    GR_EACH (const gr_kernel, kernel, gr_kernels)
        if (gr_kernel_is_quick(kernel) && gr_kernel_fits(p->arena, kernel, code->target))
            add_kernel(p, kernel, code, device);
    if (p->suite.cases.count == before)
        add_settled(p, "kernels", device,
                    gr_test_outcome(GR_SKIPPED,
                                    gr_format(p->arena, "this build of gpuready has none for %s",
                                              code->target)));
    if (p->options->via != GR_VIA_TOOLCHAIN || p->options->plain_clang)
        return;
    gr_case c = new_case(p, "program", device, shown_target(p->arena, code, device));
    c.test.instructions = "scalar";
    c.test.proven = gr_about(p->build.vendor)->proven;
    c.unit = find_unit(p, NULL, code);
    GR_PUSH(p->arena, p->suite.cases, c);
}

static void add_every_case(planner *p) {
    gr_codes codes = p->build.codes;
    bool *runs = gr_alloc(p->arena, codes.count * sizeof *runs);
    GR_EACH (const gr_device, gpu, p->suite.devices) {
        /* Code that does not fit is tried all the same: the driver's refusal is the result. */
        const gr_code *code = gr_match_code(p->arena, codes, gpu, NULL).code;
        code = code ? code : codes.at;
        runs[code - codes.at] = true;
        add_cases(p, code, gpu);
    }
    for (size_t i = 0; i < codes.count; i++)
        if (!runs[i])
            add_cases(p, &codes.at[i], NULL);
}

const char *gr_embedded_generation(gr_arena *arena, const gr_device *gpu,
                                   const gr_suite_options *options) {
    int newest = 0;
    GR_EACH (const gr_device, target, options->targets)
        if (gr_sm_number(target->target) <= gr_sm_number(gpu->target) &&
            gr_sm_number(target->target) > newest)
            newest = gr_sm_number(target->target);
    const char *name = newest ? gr_format(arena, "sm_%d", newest) : gpu->target;
    const char *specific = gr_format(arena, "%sa", name);
    bool own = gr_equal(name, gpu->target) && gr_find_nvidia_target(specific) && !options->portable;
    return own ? specific : name;
}

static void add_embedded_cases(planner *p) {
    GR_EACH (const gr_device, gpu, p->suite.devices)
        add_cases(
            p, &(gr_code){gr_embedded_generation(p->arena, gpu, p->options), .machine_code = true},
            gpu);
}

/* False, with the reason recorded as a test, if nothing can be built. */
static bool plan_code(planner *p, gr_devices targets) {
    gr_arena *arena = p->arena;
    const gr_toolkit *compiler = p->options->compiler;
    const gr_vendor_info *vendor = gr_about(p->options->vendor);
    if (!compiler || compiler->detail) {
        const char *absent =
            gr_format(arena, "%s is not installed",
                      p->options->via == GR_VIA_RTC ? vendor->rtc : vendor->compiler);
        add_settled(p, "compiler", NULL,
                    compiler ? gr_test_outcome(GR_FAILED, compiler->detail)
                             : gr_test_outcome(GR_SKIPPED, absent));
        return false;
    }
    /* The drivers are left out: whether the code runs under them is what the test finds out. */
    p->build =
        gr_plan_build(arena, NULL, targets, gr_acceptor_of(arena, compiler), p->options->portable);
    GR_EACH (const gr_finding, finding, p->build.findings) {
        gr_add_finding(arena, &p->suite.findings, *finding);
        if (finding->severity == GR_ERROR)
            add_settled(p, "target", NULL,
                        gr_test_outcome(p->build.answer == GR_NO ? GR_FAILED : GR_SKIPPED,
                                        finding->summary));
    }
    p->suite.compiler = gr_or(compiler->invoked_as, compiler->compiler);
    if (p->options->via == GR_VIA_TOOLCHAIN && p->build.answer == GR_YES)
        p->suite.flags = gr_spell_flags(arena, &p->build, gr_compiler_format(vendor->vendor));
    return p->build.answer == GR_YES;
}

gr_suite gr_plan_suite(gr_arena *arena, const gr_report *report, const gr_suite_options *options) {
    planner p = {arena, report, options, .suite = {.via = options->via, .vendor = options->vendor}};
    if (!options->compile_only)
        sort_devices(&p);
    gr_devices targets = options->targets;
    if (!targets.known)
        targets = options->compile_only ? gr_select_devices(arena, report, options->vendor)
                                        : p.suite.devices;
    if (options->via == GR_VIA_DRIVER)
        add_embedded_cases(&p);
    else if (targets.count && plan_code(&p, targets))
        add_every_case(&p);
    else if (options->targets.known && !targets.count)
        add_settled(&p, "target", NULL,
                    gr_test_outcome(GR_SKIPPED, "no GPU was named to compile for"));
    if (p.suite.flags && options->compiler->kind == GR_CUDA && !gr_on_windows(report))
        gr_hasten_nvcc(arena, options->compiler->version, &p.suite.units);
    if (!p.suite.devices.count &&
        (!p.suite.cases.count || (!options->compile_only && p.suite.units.count)))
        add_settled(&p, "gpu", NULL,
                    gr_test_outcome(GR_SKIPPED,
                                    targets.count ? "no usable GPU was found"
                                                  : "no usable GPU was found. To compile for one: "
                                                    "gpuready test --compile-only --target sm_90"));
    return p.suite;
}
