/* A context on one GPU. Only workers may open one. */
#ifndef GR_SESSION_H
#define GR_SESSION_H

#include "kernels/shape.h"
#include "lib/base/progress.h"
#include "lib/catalog/catalog.h"
#include "lib/gpu/gpu.h"
#include "lib/selftest/result.h"

typedef struct {
    const char *image;
    gr_gpu_module *module;
    int code;
} gr_loaded_image;

typedef struct {
    gr_arena *arena;
    gr_progress progress;
    gr_gpu gpu;
    int handle;
    void *context; /* CUDA's */
    bool context_lost;
    gr_test last_failure; /* why a function below gave false or NULL */
    GR_LIST(gr_loaded_image) images;
} gr_session;

typedef struct {
    unsigned blocks, threads, shared_bytes;
} gr_grid;

/* The environment under which a process sees this GPU alone, and so starts sooner. Empty where it
 * must go by its ordinal instead. */
gr_strings gr_isolate_device(gr_arena *arena, const gr_device *device);

/* The same for a process of the quick level, which needs only one queue of work. */
gr_strings gr_quick_environment(gr_arena *arena, const gr_device *device);

/* Starts the runtime on a GPU. NULL if that fails, and *outcome then says why. */
gr_session *gr_open_session(gr_arena *arena, gr_progress progress, const gr_device *device,
                            gr_gpu_use use, gr_test *outcome);

/* Makes it the one that calls go to, in a process that has several. */
bool gr_enter_session(gr_session *s);

/* Takes the result of a call of the runtime. */
bool gr_succeeds(gr_session *s, const char *call, int code);

/* An image is loaded once, however many kernels it holds. */
gr_gpu_function *gr_find_kernel(gr_session *s, const gr_kernel *kernel, const char *image);

/* The buffers are the three inputs and the output. */
bool gr_launch_kernel(gr_session *s, gr_gpu_function *function, gr_grid grid,
                      const gr_gpu_address buffers[4], struct gr_problem problem);
bool gr_await_kernels(gr_session *s);

#endif
