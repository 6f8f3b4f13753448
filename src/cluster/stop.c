/* Signals and deadlines. */
#include "cluster/stop.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/option.h"
#include "base/sizes.h"

static atomic_bool signalled;
static double started, deadline = INFINITY, reserve;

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

static double number_in_environment(const char *name)
{
    const char *text = getenv(name);
    double value = 0;
    return text && option_read_number(text, &value) ? value : 0;
}

void stop_set_limit(double seconds)
{
    double job_end = number_in_environment("SLURM_JOB_END_TIME");
    if (seconds <= 0 && job_end <= 0)
        return;
    if (seconds <= 0) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        seconds =
            job_end - ((double)now.tv_sec + 1e-9 * (double)now.tv_nsec) + stop_process_seconds();
    }
    /* What is held back lets the launcher exit and the job script requeue. */
    deadline = seconds - fmin(0.05 * fabs(seconds), 30);
}

void stop_set_reserve(double seconds)
{
    reserve = seconds;
}

stop_reason stop_requested(void)
{
    if (signalled)
        return STOP_SIGNAL;
    return isfinite(deadline) && stop_process_seconds() + reserve > deadline ? STOP_DEADLINE
                                                                             : STOP_NONE;
}

long stop_job_number(void)
{
    return lround(number_in_environment("SLURM_JOB_ID"));
}

bool stop_job_was_requeued(void)
{
    return number_in_environment("SLURM_RESTART_COUNT") > 0;
}
