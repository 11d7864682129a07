/* The full level's tests for one GPU: their kernels, time and memory. No I/O. */
#ifndef GR_STRESS_PLAN_H
#define GR_STRESS_PLAN_H

#include "lib/health/vitals.h"
#include "lib/selftest/result.h"

typedef enum {
    GR_LOAD_GEMM = 1,
    GR_LOAD_GEMM_FP8,
    GR_LOAD_ATTENTION,
    GR_BANDWIDTH_DEVICE,
    GR_BANDWIDTH_HOST,
    GR_MEMORY_PATTERNS,
    GR_BANDWIDTH_PEER, /* of all the GPUs together, so in no GPU's plan */
} gr_stress_kind;

extern const char *const gr_stress_names[];

typedef struct {
    gr_stress_kind kind;
    gr_number kernel; /* its row in the table */
    gr_number milliseconds;
} gr_stress_order;

/* Of the free memory, that share, and no more than that many bytes. */
typedef struct {
    gr_number percent, bytes;
} gr_allowance;

typedef struct {
    GR_LIST(gr_stress_order) orders;
    gr_number sweep; /* that kernel's row */
    gr_allowance allowance;
    gr_flag look_for_others; /* nothing has said whether the GPU is in use */
    gr_flag yields;          /* to a process that comes later */
} gr_stress_plan;

extern const gr_shape gr_stress_plan_shape;

typedef struct {
    double seconds;         /* 0 for the default */
    gr_allowance allowance; /* zeroed for the default */
    gr_strings only;
    bool force;
} gr_stress_options;

/* "90%" or "4GiB" */
bool gr_parse_allowance(gr_arena *arena, const char *text, gr_allowance *allowance,
                        const char **error);

double gr_stress_seconds(const gr_stress_options *options);

/* `generation` is the code target. There are no orders if this build has no code for it. */
gr_stress_plan gr_plan_stress(gr_arena *arena, const gr_report *report, const gr_device *gpu,
                              const char *generation, const gr_vitals *before,
                              const gr_stress_options *options);

#endif
