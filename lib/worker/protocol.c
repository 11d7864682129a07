#include "lib/worker/protocol.h"

#include "lib/catalog/catalog.h"

#include <string.h>

static const char *const job_names[] = {"",        "probe",   "describe-rtc", "rtc",    "compile",
                                        "program", "command", "launch",       "vitals", "watch",
                                        "stress",  "peers",   "hold",         NULL};

bool gr_job_supervises(const gr_request *request) {
    if (request->job == GR_JOB_PROBE && (int)request->probe > 0)
        return gr_find_probe_row(request->probe)->runs_in == GR_IN_SUPERVISOR;
    return request->job == GR_JOB_COMPILE || request->job == GR_JOB_PROGRAM ||
           request->job == GR_JOB_COMMAND;
}

bool gr_job_pulses(gr_job job) {
    return job == GR_JOB_WATCH || job == GR_JOB_STRESS || job == GR_JOB_PEERS;
}

static const gr_field order_fields[] = {
    {GR_FIELD(gr_launch_order, kernel, GR_NUMBER)},
    {GR_FIELD(gr_launch_order, causal, GR_FLAG)},
    {GR_FIELD(gr_launch_order, image, GR_NUMBER)},
};
static const gr_shape order_shape = {GR_SHAPE(gr_launch_order, order_fields)};

static const gr_field request_fields[] = {
    {GR_FIELD(gr_request, job, GR_ENUM), .names = job_names},
    {GR_FIELD(gr_request, probe, GR_ENUM), .names = gr_probe_names},
    {GR_FIELD(gr_request, milliseconds, GR_NUMBER)},
    {GR_FIELD(gr_request, vendor, GR_ENUM), .names = gr_vendor_names},
    {GR_FIELD(gr_request, sysroot, GR_TEXT)},
    {GR_FIELD(gr_request, python, GR_TEXT)},
    {GR_FIELD(gr_request, thorough, GR_FLAG)},
    {GR_FIELD(gr_request, command, GR_TEXTS)},
    {GR_FIELD(gr_request, source, GR_TEXT)},
    {GR_FIELD(gr_request, source_name, GR_TEXT)},
    {GR_FIELD(gr_request, output_name, GR_TEXT)},
    {GR_FIELD(gr_request, devices, GR_OBJECTS), .shape = &gr_device_shape},
    {GR_FIELD(gr_request, run_milliseconds, GR_NUMBER)},
    {GR_FIELD(gr_request, images, GR_TEXTS)},
    {GR_FIELD(gr_request, launches, GR_OBJECTS), .shape = &order_shape},
    {GR_FIELD(gr_request, stress, GR_OBJECT), .shape = &gr_stress_plan_shape},
};
const gr_shape gr_request_shape = {GR_SHAPE(gr_request, request_fields)};

static const gr_field reply_fields[] = {
    {GR_FIELD(gr_reply, step, GR_TEXT)},
    {GR_FIELD(gr_reply, report, GR_OBJECT), .shape = &gr_report_shape},
    {GR_FIELD(gr_reply, outcome, GR_OBJECT), .shape = &gr_test_shape},
    {GR_FIELD(gr_reply, image, GR_TEXT)},
    {GR_FIELD(gr_reply, vitals, GR_OBJECTS), .shape = &gr_vitals_shape},
    {GR_FIELD(gr_reply, done, GR_FLAG)},
};
const gr_shape gr_reply_shape = {GR_SHAPE(gr_reply, reply_fields)};

const char *gr_to_hex(gr_arena *arena, gr_buffer bytes) {
    static const char digits[] = "0123456789abcdef";
    char *hex = gr_alloc(arena, (bytes.size * 2) + 1);
    for (size_t i = 0; i < bytes.size; i++) {
        hex[2 * i] = digits[(unsigned char)bytes.bytes[i] >> 4];
        hex[(2 * i) + 1] = digits[(unsigned char)bytes.bytes[i] & 15];
    }
    return hex;
}

static unsigned digit_value(char digit) {
    return (unsigned)(gr_is_digit(digit) ? digit - '0' : digit - 'a' + 10) & 15;
}

gr_buffer gr_from_hex(gr_arena *arena, const char *hex) {
    size_t size = strlen(hex) / 2;
    gr_buffer out = {gr_alloc(arena, size + 1), size, size + 1};
    for (size_t i = 0; i < size; i++)
        out.bytes[i] = (char)(digit_value(hex[2 * i]) << 4 | digit_value(hex[(2 * i) + 1]));
    return out;
}
