/* What passes between the library and a worker.
 *
 * The worker is started as `PROGRAM --gpuready-worker`. It writes its greeting, reads one request,
 * and writes replies, one line of JSON each. Its standard input stays open as a lifeline. */
#ifndef GR_PROTOCOL_H
#define GR_PROTOCOL_H

#include "lib/report/report.h"
#include "lib/stress/plan.h"

#define GR_WORKER_FLAG "--gpuready-worker"
#define GR_GREETING_START "gpuready worker "
#define GR_GREETING GR_GREETING_START GR_VERSION_STRING

typedef enum {
    GR_JOB_PROBE = 1,
    GR_JOB_DESCRIBE_RTC,
    GR_JOB_RTC,
    GR_JOB_COMPILE,
    GR_JOB_PROGRAM,
    GR_JOB_COMMAND,
    GR_JOB_LAUNCH,
    GR_JOB_VITALS,
    GR_JOB_WATCH,
    GR_JOB_STRESS,
    GR_JOB_PEERS,
    GR_JOB_HOLD,
} gr_job;

/* Such a worker may run for days. It writes an empty line now and then to show that it lives, and
 * winds up when its lifeline ends. */
bool gr_job_pulses(gr_job job);

typedef struct {
    gr_number kernel; /* its row in the table */
    gr_flag causal;
    gr_number image; /* its index in the request; unknown for embedded code */
} gr_launch_order;

typedef struct {
    gr_job job;
    gr_number milliseconds;
    gr_vendor vendor;
    /* For probes. */
    gr_probe_kind probe;
    const char *sysroot, *python;
    gr_flag thorough;
    /* For compiling. */
    gr_strings command;
    const char *source, *source_name, *output_name;
    /* For running. */
    gr_devices devices;
    gr_number run_milliseconds;
    gr_strings images;
    GR_LIST(gr_launch_order) launches;
    gr_stress_plan stress;
} gr_request;

typedef struct {
    const char *step;
    gr_report report; /* a probe's facts, with its own outcome as the only probe */
    gr_test outcome;
    const char *image;
    gr_vitals_list vitals; /* in the order of the request's GPUs */
    gr_flag done;
} gr_reply;

/* Such a worker starts programs and loads no vendor code, so it can keep its own deadline. */
bool gr_job_supervises(const gr_request *request);

extern const gr_shape gr_request_shape;
extern const gr_shape gr_reply_shape;

/* Images travel as hexadecimal. */
const char *gr_to_hex(gr_arena *arena, gr_buffer bytes);
gr_buffer gr_from_hex(gr_arena *arena, const char *hex);

#endif
