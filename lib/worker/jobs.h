/* A worker's own side of its job. */
#ifndef GR_JOBS_H
#define GR_JOBS_H

#include "lib/base/progress.h"
#include "lib/os/channel.h"
#include "lib/os/process.h"
#include "lib/worker/protocol.h"

typedef struct {
    gr_arena *arena;
    gr_channel channel;
    gr_request request;
    gr_progress progress;
    gr_pool *pool;
    double deadline, last_pulse;
    bool served;
} gr_worker;

void gr_send(const gr_worker *w, gr_reply message);

/* These reply with the start of the runtime, then with each test's outcome. */
void gr_serve_launches(const gr_worker *w);
void gr_serve_stress(const gr_worker *w);

/* Keeps the driver started, with no context, for the run's time or until the lifeline ends. */
void gr_serve_hold(const gr_worker *w);

/* Replies with the start of all the GPUs, then with each copy from one to another, row by row. */
void gr_serve_peers(const gr_worker *w);

/* Replies with one sample of each GPU, or for a watch with all of them folded. */
void gr_serve_vitals(const gr_worker *w);

#endif
