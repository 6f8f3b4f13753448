/* A call from Python. It hands no memory over: all that it has to say goes to a callback.
 * ffnn/native.py mirrors this file, and declares the functions that the others export. */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"
#include "base/progress.h"
#include "ffnn/ffnn.h"

typedef enum { SAID_ERROR, SAID_WARNING, SAID_NOTE, SAID_PROGRESS, SAID_RESULT } saying;

typedef struct {
    void (*hear)(saying kind, const char *bytes, size_t size, double fraction);
    size_t threads;    /* the most that OpenMP may start for it */
    atomic_bool stops; /* set by another thread */
    bool wants_progress;
    double shown_at;
} call;

/* The threads that the calling thread has been given, as by OMP_NUM_THREADS or threadpoolctl. */
FFNN_API size_t ffnn_python_threads(void);

/* A message, with keywords for the options that it names. */
void call_say(const call *c, saying kind, const char *text);

/* Ends the work with STATUS_PAUSED once the call is asked to stop. */
progress call_progress(call *c);

/* Does the work in the default locale and float mode, on the call's threads, and tells its
 * failure. The calling thread is left as it was. */
status call_run(call *c, status (*work)(void *context), void *context);
