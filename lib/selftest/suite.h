/* Which kernels to build, and where to run them. No I/O. */
#ifndef GR_SUITE_H
#define GR_SUITE_H

#include "lib/catalog/catalog.h"
#include "lib/plan/build.h"
#include "lib/selftest/unit.h"

typedef struct {
    gr_test test;            /* has no status until it is settled */
    const gr_kernel *kernel; /* NULL for the ordinary program and for the start */
    bool start;              /* of the runtime on a GPU: a test only if it fails */
    bool causal;
    const gr_device *device; /* NULL if it is only compiled */
    gr_unit *unit;           /* NULL for embedded code */
} gr_case;

typedef struct {
    gr_route via;
    gr_vendor vendor;
    const char *compiler, *flags;
    gr_strings environment; /* NAME=VALUE, for the compiler */
    gr_devices devices;     /* those that will run kernels */
    gr_units units;
    GR_LIST(gr_case) cases;
    gr_findings findings;
} gr_suite;

typedef struct {
    gr_route via;
    gr_vendor vendor;
    const gr_toolkit *compiler; /* a toolkit, or another compiler described as one; may be NULL */
    bool plain_clang;           /* that compiler has no ROCm around it */
    gr_devices targets;         /* if known, to compile for in place of the report's GPUs */
    bool compile_only, portable;
} gr_suite_options;

gr_suite gr_plan_suite(gr_arena *arena, const gr_report *report, const gr_suite_options *options);

bool gr_can_run_kernels(const gr_report *report, const gr_device *gpu);

/* The code target whose embedded kernels a GPU gets. An older NVIDIA target among the options picks
 * that generation's PTX, which runs too. */
const char *gr_embedded_generation(gr_arena *arena, const gr_device *gpu,
                                   const gr_suite_options *options);

#endif
