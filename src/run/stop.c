/* Signals and deadlines. */
#include "run/stop.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/sizes.h"

static atomic_bool signalled;
static double started;

static void note_signal(int number)
{
    (void)number;
    signalled = true;
}

void stop_listen(void)
{
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGTERM, SIGINT};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigset_t heard;
    sigemptyset(&heard);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaction(numbers[i], &action, NULL);
        sigaddset(&heard, numbers[i]);
    }
    sigprocmask(SIG_UNBLOCK, &heard, NULL); /* a process inherits its launcher's mask */
    /* A closed log or a file size limit becomes a failed write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    started = clock_seconds();
}

double stop_process_seconds(void)
{
    return clock_seconds() - started;
}

time_limit stop_plan_limit(double seconds)
{
    double job_end = number_from_environment("SLURM_JOB_END_TIME", 0);
    if (seconds <= 0 && job_end <= 0)
        return (time_limit){0};
    if (seconds <= 0) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        seconds =
            job_end - ((double)now.tv_sec + 1e-9 * (double)now.tv_nsec) + stop_process_seconds();
    }
    /* What is held back lets the launcher exit and the job script requeue. */
    return (time_limit){true, .deadline = seconds - fmin(0.05 * fabs(seconds), 30)};
}

static stop_reason find_reason(void *context)
{
    const time_limit *limit = context;
    if (signalled)
        return STOP_SIGNAL;
    return limit->applies && stop_process_seconds() + limit->reserve > limit->deadline
               ? STOP_DEADLINE
               : STOP_NONE;
}

stop_source stop_source_of(time_limit *limit)
{
    return (stop_source){find_reason, limit};
}

job_name stop_job_name(void)
{
    const char *number = getenv("SLURM_JOB_ID"), *cluster = getenv("SLURM_CLUSTER_NAME");
    job_name name = {""};
    if (number)
        snprintf(name.text, sizeof name.text, "%s %s\n", number, cluster ? cluster : "");
    return name;
}

bool stop_job_was_requeued(void)
{
    return number_from_environment("SLURM_RESTART_COUNT", 0) > 0;
}
