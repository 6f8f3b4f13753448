/* Several trainers' work on one rank. Each of its threads takes the next task that is left, or else
 * the tasks take turns with all the threads. */
#pragma once

#include <locale.h>

#include "train/trainer.h"

typedef struct workshop workshop;

struct workshop {
    /* Set by the caller. The rest starts zeroed. */
    const workplace *at;
    const char *activity; /* for the progress */
    status (*work)(workshop *w, size_t thread, size_t task);
    void *context;
    size_t count;

    size_t side_by_side, threads_each;
    atomic_size_t taken, done, busy_threads;
    atomic_bool stops; /* once it is set, no task begins, and those under way should end */
    atomic_bool has_failed;
    status failure; /* with `message`: the first thread's that failed */
    char message[STATUS_MESSAGE_SIZE];
    locale_t locale;
};

/* How many networks like this one may train side by side, on one thread each. One of them takes
 * `bytes`, and leaves the rank `spare` bytes more. */
size_t workshop_room_for(const hidden_layers *hidden, double bytes, double spare);

/* With room for one task at a time, that has all the threads. It ends in no collective, though it
 * checks in with the other ranks. */
status workshop_run(workshop *w, size_t threads, size_t room);

/* Where a task's trainer works: on the rank `alone`, with the task's share of the threads. */
workplace workshop_place(const workshop *w, communicator *alone);

/* For a task to call often, with the share of it that is done. It reports progress, and sets
 * `stops` if any rank has failed or was asked to stop. */
void workshop_check_in(workshop *w, size_t thread, double own);
