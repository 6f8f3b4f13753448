/* Prints the least seconds that a library takes to predict a file of rows, and saves the outputs.
 *
 * X and Y are raw float32 files. The rows go to the library CHUNK at a time. */
#include "predictor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MODEL = 1, X, Y, ROWS, INPUTS, OUTPUTS, CHUNK, THREADS, SECONDS, ARGUMENTS };

void fail(const char *message)
{
    fprintf(stderr, "latency: %s\n", message);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* The best pass over all the calls, of at least two: the first one warms up. */
static double best_pass(void **calls, size_t count, double seconds)
{
    double best = INFINITY, end = now() + seconds;
    for (int pass = 0; pass < 2 || now() < end; pass++) {
        double start = now();
        for (size_t call = 0; call < count; call++)
            predictor_run(calls[call]);
        best = fmin(best, now() - start);
    }
    return best;
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENTS)
        fail("usage: latency MODEL X Y ROWS INPUTS OUTPUTS CHUNK THREADS SECONDS");
    size_t rows = atol(argv[ROWS]), chunk = atol(argv[CHUNK]);
    size_t inputs = atol(argv[INPUTS]), outputs = atol(argv[OUTPUTS]);
    if (chunk == 0 || rows % chunk != 0)
        fail("CHUNK must divide ROWS");

    float *x = allocate(rows * inputs, sizeof *x), *y = allocate(rows * outputs, sizeof *y);
    FILE *file = fopen(argv[X], "rb");
    if (!file || fread(x, inputs * sizeof *x, rows, file) != rows || fclose(file) != 0)
        fail("cannot read X");

    predictor_open(argv[MODEL], atoi(argv[THREADS]));
    void **calls = allocate(rows / chunk, sizeof *calls);
    for (size_t row = 0; row < rows; row += chunk)
        calls[row / chunk] =
            predictor_bind((batch){x + row * inputs, y + row * outputs, chunk, inputs, outputs});
    printf("%.9f\n", best_pass(calls, rows / chunk, atof(argv[SECONDS])));

    file = fopen(argv[Y], "wb");
    if (!file || fwrite(y, outputs * sizeof *y, rows, file) != rows || fclose(file) != 0)
        fail("cannot write Y");
    return 0;
}
