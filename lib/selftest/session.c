#include "lib/selftest/session.h"

#include "lib/report/target.h"
#include "lib/selftest/source.h"

enum { CUDA_DEVICE_UNAVAILABLE = 46 };

gr_strings gr_isolate_device(gr_arena *arena, const gr_device *device) {
    /* Only NVML, which also gives the physical memory, knows whether a UUID takes GPU- or MIG-. */
    bool named = device->vendor == GR_NVIDIA && gr_has_uuid_prefix(device->uuid) &&
                 device->physical_memory_bytes.known;
    return GR_STRINGS(arena,
                      named ? gr_format(arena, "CUDA_VISIBLE_DEVICES=%s", device->uuid) : NULL);
}

gr_strings gr_quick_environment(gr_arena *arena, const gr_device *device) {
    gr_strings environment = gr_isolate_device(arena, device);
    /* A context with CUDA's usual eight takes twice as long to make and to end. */
    if (device->vendor == GR_NVIDIA)
        gr_strings_add(arena, &environment, "CUDA_DEVICE_MAX_CONNECTIONS=1");
    return environment;
}

bool gr_succeeds(gr_session *s, const char *call, int code) {
    if (code) {
        s->last_failure = gr_test_outcome(gr_gpu_is_busy(&s->gpu, code) ? GR_SKIPPED : GR_FAILED,
                                          gr_gpu_failure(s->arena, &s->gpu, call, code));
        s->last_failure.code = gr_known(code);
    }
    return code == 0;
}

static bool find_device(gr_session *s, const gr_device *wanted, int *handle) {
    int count = 0;
    if (!gr_succeeds(s, "counting the GPUs", s->gpu.device_count(&count)))
        return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        gr_device seen = {0};
        if (!gr_succeeds(s, "finding the GPU", s->gpu.device(handle, ordinal)))
            return false;
        gr_gpu_identify(s->arena, &s->gpu, *handle, &seen);
        bool anonymous = !(seen.uuid && wanted->uuid) && !(seen.pci && wanted->pci);
        bool found =
            anonymous ? count == 1 || ordinal == wanted->ordinal.value : gr_same_gpu(&seen, wanted);
        /* An AMD card's partitions share its address, so there the ordinal counts too. */
        if (wanted->vendor == GR_AMD)
            found = ordinal == wanted->ordinal.value &&
                    (anonymous || gr_same_card(seen.pci, wanted->pci));
        if (found)
            return true;
    }
    s->last_failure = gr_test_outcome(GR_FAILED, "the runtime does not list this GPU");
    return false;
}

static const char entering[] = "creating a context";

bool gr_enter_session(gr_session *s) {
    return gr_succeeds(s, entering,
                       s->gpu.set_device ? s->gpu.set_device(s->handle)
                                         : s->gpu.set_context(s->context));
}

static bool make_context(gr_session *s, const gr_device *device) {
    gr_step(s->progress, entering);
    if (s->gpu.set_device ||
        gr_succeeds(s, entering, s->gpu.retain_context(&s->context, s->handle)))
        return gr_enter_session(s);
    /* No other process can keep a GPU that is open to all. */
    if (s->last_failure.code.value == CUDA_DEVICE_UNAVAILABLE &&
        gr_equal(device->compute_mode, "default")) {
        s->last_failure.status = GR_FAILED;
        s->last_failure.detail =
            "the driver refuses a context with 46, though the GPU is open to any "
            "process: it is a virtual GPU with no licence, or it needs a reset";
    }
    return false;
}

gr_session *gr_open_session(gr_arena *arena, gr_progress progress, const gr_device *device,
                            gr_gpu_use use, gr_test *outcome) {
    gr_session *s = GR_NEW(arena, gr_session);
    s->arena = arena;
    s->progress = progress;
    const char *error = NULL;
    gr_step(progress, "loading the runtime");
    gr_load_status loaded = gr_open_gpu(arena, device->vendor, use, &s->gpu, &error);
    if (loaded != GR_LIBRARY_LOADED) {
        /* A driver that does not bring its runtime may be healthy without it. */
        bool optional =
            loaded == GR_LIBRARY_ABSENT && !gr_about(device->vendor)->runtime_comes_with_driver;
        *outcome = gr_test_outcome(optional ? GR_SKIPPED : GR_FAILED, error);
        return NULL;
    }
    gr_step(progress, s->gpu.init_name);
    bool started = gr_succeeds(s, s->gpu.init_name, s->gpu.init(0));
    if (!started)
        s->last_failure.reason = GR_RUNTIME_DID_NOT_START;
    bool open = started && find_device(s, device, &s->handle) && make_context(s, device);
    *outcome = open ? gr_test_outcome(GR_PASSED, "started") : s->last_failure;
    return open ? s : NULL;
}

gr_gpu_function *gr_find_kernel(gr_session *s, const gr_kernel *kernel, const char *image) {
    if (s->context_lost) {
        s->last_failure =
            gr_test_outcome(GR_SKIPPED, "an earlier kernel's fault ended the context");
        return NULL;
    }
    gr_loaded_image found = {0};
    GR_EACH (const gr_loaded_image, known, s->images)
        if (known->image == image)
            found = *known;
    if (!found.image) {
        gr_step(s->progress, "loading the code");
        found.image = image;
        found.code = s->gpu.load_module(&found.module, image);
        GR_PUSH(s->arena, s->images, found);
    }
    gr_gpu_function *function = NULL;
    bool ready =
        gr_succeeds(s, "loading the code", found.code) &&
        gr_succeeds(s, "finding the kernel",
                    s->gpu.function(&function, found.module, gr_kernel_symbol(s->arena, kernel)));
    return ready ? function : NULL;
}

bool gr_launch_kernel(gr_session *s, gr_gpu_function *function, gr_grid grid,
                      const gr_gpu_address buffers[4], struct gr_problem problem) {
    gr_gpu_address copies[4] = {buffers[0], buffers[1], buffers[2], buffers[3]};
    void *arguments[] = {&copies[0], &copies[1], &copies[2], &copies[3], &problem};
    return gr_succeeds(s, "the launch",
                       s->gpu.launch(function, grid.blocks, 1, 1, grid.threads, 1, 1,
                                     grid.shared_bytes, NULL, arguments, NULL));
}

bool gr_await_kernels(gr_session *s) {
    s->context_lost |= !gr_succeeds(s, "the kernel", s->gpu.synchronize());
    return !s->context_lost;
}
