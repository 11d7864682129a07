/* The jobs that use or watch a GPU. */
#include "lib/os/system.h"
#include "lib/selftest/launch.h"
#include "lib/selftest/source.h"
#include "lib/stress/peer.h"
#include "lib/stress/run.h"
#include "lib/worker/jobs.h"
#include "probes/vitals.h"

enum { SAMPLE_MILLISECONDS = 200, HOLD_MILLISECONDS = 20 };

void gr_serve_launches(const gr_worker *w) {
    gr_arena *arena = w->arena;
    gr_strings images = {0};
    GR_EACH (const gr_string, hex, w->request.images)
        gr_strings_add(arena, &images, gr_from_hex(arena, *hex).bytes);
    const gr_device *device = &w->request.devices.at[0];
    gr_reply start = {0};
    gr_launcher launcher = {
        .session = gr_open_session(arena, w->progress, device, GR_GPU_COMPUTE, &start.outcome)};
    gr_send(w, start);
    if (!launcher.session)
        return;
    GR_EACH (const gr_launch_order, order, w->request.launches) {
        if ((size_t)order->kernel.value >= gr_kernels.count ||
            (order->image.known && (size_t)order->image.value >= images.count))
            return;
        const gr_kernel *kernel = &gr_kernels.at[order->kernel.value];
        const char *image = order->image.known ? images.at[order->image.value]
                                               : gr_embedded_code(arena, kernel, device->target);
        gr_send(w, (gr_reply){.outcome = gr_run_kernel(&launcher, kernel, order->causal == GR_TRUE,
                                                       image)});
    }
}

void gr_serve_hold(const gr_worker *w) {
    double end = gr_now() + ((double)w->request.run_milliseconds.value / 1000);
    gr_gpu gpu = {0};
    const char *error = NULL;
    if (gr_open_gpu(w->arena, w->request.vendor, GR_GPU_COMPUTE, &gpu, &error) ==
            GR_LIBRARY_LOADED &&
        gpu.init(0) == 0)
        while (gr_now() < end && !gr_lifeline_ends(HOLD_MILLISECONDS))
            continue;
}

void gr_serve_stress(const gr_worker *w) {
    const gr_device *device = &w->request.devices.at[0];
    gr_reply start = {0};
    gr_rig rig;
    gr_session *session =
        gr_open_session(w->arena, w->progress, device, GR_GPU_STRESS, &start.outcome);
    bool open = session && gr_open_rig(&rig, session, device, &w->request.stress, &start.outcome);
    gr_send(w, start);
    if (open)
        GR_EACH (const gr_stress_order, order, w->request.stress.orders)
            gr_send(w, (gr_reply){.outcome = gr_run_order(&rig, order)});
}

void gr_serve_peers(const gr_worker *w) {
    gr_devices gpus = w->request.devices;
    gr_rig *rigs = gr_alloc(w->arena, gpus.count * sizeof *rigs);
    gr_reply start = {0};
    bool open = true;
    for (size_t i = 0; i < gpus.count && open; i++) {
        gr_session *session =
            gr_open_session(w->arena, w->progress, &gpus.at[i], GR_GPU_STRESS, &start.outcome);
        open = session &&
               gr_open_rig(&rigs[i], session, &gpus.at[i], &w->request.stress, &start.outcome);
    }
    gr_send(w, start);
    gr_step(w->progress, "a copy between two GPUs");
    for (size_t i = 0; i < gpus.count && open; i++)
        for (size_t j = 0; j < gpus.count; j++)
            if (i != j)
                gr_send(w, (gr_reply){.outcome = gr_test_peer_copy(&rigs[i], &rigs[j])});
}

typedef struct {
    const gr_worker *worker;
    const gr_nvml *nvml;
    gr_devices devices;
    gr_watch *watches;
} sampler;

static void sample(gr_arena *arena, void *data) {
    const sampler *s = data;
    for (size_t i = 0; i < s->devices.count; i++) {
        gr_vitals now =
            gr_read_vitals(&(gr_survey){.arena = arena, .sysroot = s->worker->request.sysroot},
                           s->nvml, &s->devices.at[i]);
        gr_add_sample(s->worker->arena, &s->watches[i], &now);
    }
}

/* In an arena of its own, because a burn-in takes very many. */
static void take_sample(const gr_worker *w, sampler *s) {
    gr_arena *arena = gr_arena_new();
    bool taken = arena && gr_guard(arena, sample, s);
    gr_arena_free(arena);
    if (!taken)
        gr_out_of_memory(w->arena);
}

void gr_serve_vitals(const gr_worker *w) {
    sampler s = {.worker = w,
                 .devices = w->request.devices,
                 .watches = gr_alloc(w->arena, w->request.devices.count * sizeof(gr_watch))};
    bool has_nvidia = false;
    GR_EACH (const gr_device, gpu, s.devices)
        has_nvidia |= gpu->vendor == GR_NVIDIA;
    if (has_nvidia && !w->request.sysroot)
        s.nvml = gr_start_nvml(&(gr_survey){.arena = w->arena, .progress = w->progress});
    take_sample(w, &s);
    bool watching = w->request.job == GR_JOB_WATCH;
    for (size_t i = 0; i < s.devices.count && !watching; i++)
        s.watches[i].summary.slowdown.value = s.watches[i].recent_slowdown[0];
    for (long long count = 2; watching; count++) {
        gr_pulse(w->progress);
        watching = !gr_lifeline_ends(SAMPLE_MILLISECONDS) || count < GR_LEAST_SAMPLES;
        take_sample(w, &s);
    }
    gr_reply message = {0};
    for (size_t i = 0; i < s.devices.count; i++)
        GR_PUSH(w->arena, message.vitals, s.watches[i].summary);
    gr_send(w, message);
}
