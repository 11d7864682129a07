#include "lib/stress/plan.h"

#include "lib/base/quantity.h"
#include "lib/selftest/source.h"

enum { DEFAULT_SECONDS = 8, DEFAULT_PERCENT = 95, LEAST_BYTES = 1 << 20 };
enum { GUEST_PERCENT = 50, GUEST_BYTES = 1 << 30 };

const char *const gr_stress_names[] = {"",
                                       "load-gemm",
                                       "load-gemm-fp8",
                                       "load-attention",
                                       "bandwidth-device",
                                       "bandwidth-host",
                                       "memory",
                                       "bandwidth-peer",
                                       NULL};

/* A test's share of the time, and its kernels as OPERATION-TYPE, the preferred one first. */
static const struct {
    int weight;
    const char *kernels;
} tests[] = {
    [GR_LOAD_GEMM] = {8, "load-bf16 gemm-bf16 gemm-fp16"},
    [GR_LOAD_GEMM_FP8] = {4, "load-fp8 gemm-fp8"},
    [GR_LOAD_ATTENTION] = {2, "load_attention-bf16 attention-bf16 attention-fp16"},
    [GR_BANDWIDTH_DEVICE] = {1, "sweep-words"},
    [GR_BANDWIDTH_HOST] = {1, "sweep-words"},
    [GR_MEMORY_PATTERNS] = {4, "sweep-words"},
};

static const gr_field order_fields[] = {
    {GR_FIELD(gr_stress_order, kind, GR_ENUM), .names = gr_stress_names},
    {GR_FIELD(gr_stress_order, kernel, GR_NUMBER)},
    {GR_FIELD(gr_stress_order, milliseconds, GR_NUMBER)},
};
static const gr_shape order_shape = {GR_SHAPE(gr_stress_order, order_fields)};

static const gr_field allowance_fields[] = {
    {GR_FIELD(gr_allowance, percent, GR_NUMBER)},
    {GR_FIELD(gr_allowance, bytes, GR_NUMBER)},
};
static const gr_shape allowance_shape = {GR_SHAPE(gr_allowance, allowance_fields)};

static const gr_field plan_fields[] = {
    {GR_FIELD(gr_stress_plan, orders, GR_OBJECTS), .shape = &order_shape},
    {GR_FIELD(gr_stress_plan, sweep, GR_NUMBER)},
    {GR_FIELD(gr_stress_plan, allowance, GR_OBJECT), .shape = &allowance_shape},
    {GR_FIELD(gr_stress_plan, look_for_others, GR_FLAG)},
    {GR_FIELD(gr_stress_plan, yields, GR_FLAG)},
};
const gr_shape gr_stress_plan_shape = {GR_SHAPE(gr_stress_plan, plan_fields)};

bool gr_parse_allowance(gr_arena *arena, const char *text, gr_allowance *allowance,
                        const char **error) {
    long long amount = 0;
    if (gr_equal(gr_read_integer(text, &amount), "%") && amount >= 1 && amount <= 100)
        *allowance = (gr_allowance){.percent = gr_known(amount)};
    else if (gr_parse_size(gr_lower(arena, text), &amount) && amount >= LEAST_BYTES)
        *allowance = (gr_allowance){gr_known(100), gr_known(amount)};
    else
        return gr_fail(arena, error,
                       "\"%.60s\" is neither a share from 1%% to 100%% nor a size from 1MiB", text);
    return true;
}

double gr_stress_seconds(const gr_stress_options *options) {
    return options->seconds > 0 ? options->seconds : (double)DEFAULT_SECONDS;
}

static gr_number choose_kernel(gr_arena *arena, const char *names, const gr_device *gpu,
                               const char *generation, const char *api) {
    gr_strings choices = gr_split(arena, names, " ");
    gr_number row = {0};
    for (size_t i = 0; i < choices.count && !row.known; i++)
        GR_EACH (const gr_kernel, kernel, gr_kernels)
            if (gr_equal(choices.at[i],
                         gr_format(arena, "%s-%s", kernel->operation, kernel->type)) &&
                gr_kernel_fits(arena, kernel, generation) && !gr_kernel_is_too_new(kernel, api) &&
                gr_embedded_code(arena, kernel, gpu->target))
                row = gr_known(kernel - gr_kernels.at);
    return row;
}

/* Whether others need this GPU's memory: the system, a desktop, or the process that has it now. */
static bool is_shared(gr_arena *arena, const gr_report *report, const gr_device *gpu,
                      const gr_vitals *before) {
    return gpu->integrated == GR_TRUE || gr_has_desktop(report, gpu, before) ||
           gr_why_busy(arena, report, gpu, before);
}

gr_stress_plan gr_plan_stress(gr_arena *arena, const gr_report *report, const gr_device *gpu,
                              const char *generation, const gr_vitals *before,
                              const gr_stress_options *options) {
    const gr_driver *driver = gr_vendor_driver(report, GR_NVIDIA);
    const char *api = driver ? driver->api : NULL;
    bool shared = is_shared(arena, report, gpu, before);
    gr_stress_plan plan = {
        .sweep = choose_kernel(arena, tests[GR_MEMORY_PATTERNS].kernels, gpu, generation, api),
        .allowance = options->allowance,
        .yields = gr_flag_of(!options->force && !shared),
        .look_for_others = gr_flag_of(!options->force && !shared && !before->used_bytes.known)};
    /* An MI300A shares its memory with a server's system alone, which can spare half. */
    bool is_server = gpu->integrated == GR_TRUE && gr_equal(gpu->target, "gfx942") &&
                     !gr_why_busy(arena, report, gpu, before);
    if (!plan.allowance.percent.known)
        plan.allowance = (gr_allowance){gr_known(shared ? GUEST_PERCENT : DEFAULT_PERCENT),
                                        {shared && !is_server, GUEST_BYTES}};

    int weights = 0;
    for (gr_stress_kind kind = GR_LOAD_GEMM; plan.sweep.known && kind < GR_COUNT(tests); kind++) {
        gr_number kernel = choose_kernel(arena, tests[kind].kernels, gpu, generation, api);
        if (!kernel.known ||
            (options->only.count && !gr_strings_contain(options->only, gr_stress_names[kind])))
            continue;
        GR_PUSH(arena, plan.orders, (gr_stress_order){.kind = kind, .kernel = kernel});
        weights += tests[kind].weight;
    }
    GR_EACH (gr_stress_order, order, plan.orders)
        order->milliseconds = gr_known(
            (long long)(gr_stress_seconds(options) * 1000 * tests[order->kind].weight / weights));
    return plan;
}
