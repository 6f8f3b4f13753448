/* The first half of a job, up to its plan, and what the two halves share. Only they include it. */
#pragma once

#include "learn/folds/fold_run.h"
#include "run/data_files.h"
#include "run/outputs.h"
#include "run/stop.h"

/* A step, and the process's seconds at it. */
typedef struct {
    size_t step;
    double seconds;
} moment;

typedef struct {
    request *asked;
    communicator *ranks;
    observer told;
    time_limit limit;

    folder folder;
    resumption resumption;
    checkpoint checkpoint;
    data_files data;
    trainer trainer;
    fold_run folds;
    outputs outputs;

    size_t untried;        /* the candidates of a dry run, */
    double untried_bytes;  /* and the most memory that they could take */
    double seconds_before; /* spent on the run by earlier jobs */
    bool is_training, reached_stop_after;
    moment began, saved;
} job;

/* Collective. Finds the run, reads its data, runs any trials and makes the plan. No result in the
 * run folder is touched. */
status job_plan(job *j);

void job_tell_plan(const job *j);

/* A `progress` report, with the job as its context. */
status job_show_work(void *context, const char *activity, double fraction);
