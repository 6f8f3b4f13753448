/* What the tests' callers of libffnn share. Each runs as: caller MODEL ROWS, a file of doubles. */
#pragma once

#include <ffnn/ffnn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                      \
    ((condition) ? (void)0                                                                    \
                 : (void)(fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, \
                                  ffnn_last_error()),                                         \
                          exit(1)))

enum { MOST_ROWS = 1000, MOST_INPUTS = 16, MOST_OUTPUTS = 8 };

typedef struct {
    ffnn_model *model;
    size_t inputs, outputs, count;
    double rows[MOST_ROWS * MOST_INPUTS];
    float rows_f32[MOST_ROWS * MOST_INPUTS];
} problem;

typedef struct {
    double outputs[MOST_ROWS * MOST_OUTPUTS];
    double jacobian[MOST_ROWS * MOST_OUTPUTS * MOST_INPUTS];
    float outputs_f32[MOST_ROWS * MOST_OUTPUTS];
    double deviations[MOST_ROWS * MOST_OUTPUTS];
    ffnn_status status; /* the worst of the calls in double precision */
} results;

static inline void problem_load(problem *p, char **argv)
{
    CHECK(ffnn_model_load(argv[1], &p->model) == FFNN_OK);
    p->inputs = ffnn_model_inputs(p->model);
    p->outputs = ffnn_model_outputs(p->model);
    CHECK(p->inputs <= MOST_INPUTS && p->outputs <= MOST_OUTPUTS);
    FILE *file = fopen(argv[2], "rb");
    CHECK(file);
    p->count = fread(p->rows, p->inputs * sizeof(double), MOST_ROWS, file);
    CHECK(p->count > 0 && fclose(file) == 0);
}

static inline void problem_narrow(problem *p)
{
    for (size_t i = 0; i < p->count * p->inputs; i++)
        p->rows_f32[i] = (float)p->rows[i];
}

/* The outputs that come with deviations are those that come without. */
static inline void check_deviations(const problem *p, size_t row, size_t count, results *r,
                                    ffnn_status expected)
{
    double outputs[MOST_ROWS * MOST_OUTPUTS];
    ffnn_status status = ffnn_model_predict_std(p->model, p->rows + row * p->inputs, count, outputs,
                                                r->deviations + row * p->outputs);
    bool has_bars = ffnn_model_predict_std(p->model, NULL, 0, NULL, NULL) == FFNN_OK;
    size_t bytes = has_bars ? count * p->outputs * sizeof(double) : 0;
    CHECK(status == (has_bars ? expected : FFNN_BAD_INPUT));
    CHECK(memcmp(outputs, r->outputs + row * p->outputs, bytes) == 0);
}

/* Makes each kind of call, with `chunk` rows at a time. */
static inline void problem_solve(const problem *p, size_t chunk, results *r)
{
    memset(r, 0, sizeof *r);
    for (size_t row = 0; row < p->count; row += chunk) {
        size_t count = p->count - row < chunk ? p->count - row : chunk;
        size_t in = row * p->inputs, out = row * p->outputs;
        ffnn_status status = ffnn_model_predict(p->model, p->rows + in, count, r->outputs + out);
        CHECK(ffnn_model_jacobian(p->model, p->rows + in, count, r->jacobian + out * p->inputs) ==
              status);
        ffnn_model_predict_f32(p->model, p->rows_f32 + in, count, r->outputs_f32 + out);
        check_deviations(p, row, count, r, status);
        r->status = status > r->status ? status : r->status;
    }
}
