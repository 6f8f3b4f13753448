/* Several trainers' work on one rank. */
#include "train/workshop.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { MOST_UNITS_SIDE_BY_SIDE = 2048 };

size_t workshop_room_for(const hidden_layers *hidden, double bytes, double spare)
{
    size_t units = 0;
    for (size_t i = 0; i < hidden->count; i++)
        units += hidden->widths[i];
    double others = fmin(fmax(spare, 0) / fmax(bytes, 1), UINT32_MAX);
    return units <= MOST_UNITS_SIDE_BY_SIDE ? 1 + (size_t)others : 1;
}

static void note_failure(workshop *w, status failure)
{
    w->stops = true;
    if (atomic_exchange(&w->has_failed, true))
        return;
    w->failure = failure;
    snprintf(w->message, sizeof w->message, "%s", status_message());
}

/* Only thread 0 may talk to the other ranks. */
void workshop_check_in(workshop *w, size_t thread, double own)
{
    if (thread > 0)
        return;
    status s = communicator_check_in(w->at->ranks);
    if (s == STATUS_OK)
        s = progress_report(w->at->progress, w->activity,
                            ((double)w->done + own) / (double)w->count);
    if (s)
        note_failure(w, s);
    if (w->at->ranks->stop)
        w->stops = true;
}

/* Settings pass through text, so every thread reads numbers as the caller's does. */
static void take_tasks(void *context, size_t thread)
{
    workshop *w = context;
    locale_t own = uselocale(w->locale);
    for (size_t i; !w->stops && (i = w->taken++) < w->count; w->done++) {
        status s = w->work(w, thread, i);
        if (s)
            note_failure(w, s);
    }
    uselocale(own);
    w->busy_threads--;
    while (thread == 0 && w->busy_threads) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        workshop_check_in(w, thread, 0);
    }
}

status workshop_run(workshop *w, size_t threads, size_t room)
{
    size_t wanted = size_min(size_min(threads, room), w->count);
    w->stops = w->at->ranks->stop != STOP_NONE;
    w->locale = uselocale(NULL);
    w->busy_threads = w->side_by_side = wanted > 1 ? threads_available(wanted) : 1;
    w->threads_each = w->side_by_side > 1 ? 1 : threads;
    if (w->side_by_side > 1)
        threads_run(w->side_by_side, take_tasks, w);
    else
        take_tasks(w, 0);
    return w->has_failed ? FAIL_AS(w->failure, "%s", w->message) : STATUS_OK;
}

workplace workshop_place(const workshop *w, communicator *alone)
{
    *alone = communicator_alone((stop_source){0});
    workplace at = {alone, .machine = w->at->machine};
    at.machine.threads = w->threads_each;
    return at;
}
