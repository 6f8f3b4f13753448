/* A prediction library as latency.c calls it. Every function ends the process on failure. */
#pragma once

#include <stddef.h>

/* Row-major inputs, and the room for their outputs. */
typedef struct {
    float *x, *y;
    size_t rows, inputs, outputs;
} batch;

/* Loads the process's one model. */
void predictor_open(const char *path, int threads);

/* Does, outside the timed part, whatever a caller who reuses its buffers would do once. */
void *predictor_bind(batch rows);

void predictor_run(void *bound);

/* In latency.c. */
_Noreturn void fail(const char *message);
void *allocate(size_t count, size_t size);
