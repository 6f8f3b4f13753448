/* The error bars of a run with folds. docs/error-bars.md gives the method. */
#include "learn/folds/bars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "evaluate/coverage.h"
#include "learn/folds/mixing.h"

/* Each is [rows][targets], and NaN where a row has no fold or lacks the target. */
typedef struct {
    size_t rows, targets;
    double *errors, *deviations;
} findings;

static status note_errors(void *context, const verdict *v)
{
    const findings *f = context;
    for (size_t j = 0, at = v->number * f->targets; j < f->targets; j++, at++) {
        f->errors[at] = v->truth[j] - v->outputs[j];
        f->deviations[at] = v->deviations ? v->deviations[j] : 1;
    }
    return STATUS_OK;
}

static status find_errors(findings *f, const model *judged, size_t folds, const fold_table *table,
                          const workplace *at, size_t threads, pool *memory)
{
    *f = (findings){table->rows, .targets = model_outputs(judged)};
    TRY(ALLOCATE(memory, f->errors, f->rows * f->targets));
    TRY(ALLOCATE(memory, f->deviations, f->rows * f->targets));
    for (size_t i = 0; i < f->rows * f->targets; i++)
        f->errors[i] = f->deviations[i] = NAN;
    return jury_judge_table(judged, folds, table, at, threads, (verdict_taker){note_errors, f});
}

status bars_find_residuals(fold_table *residuals, const roster *r, const fold_table *table,
                           const workplace *at, size_t threads)
{
    mixture m;
    model judged = {0};
    findings f = {0};
    fold_table made = *table;
    made.memory = (pool){0};
    status s = mixing_choose(&m, r, table, at, threads);
    if (s == STATUS_OK)
        s = mixture_assemble(&m, r, true, &judged);
    if (s == STATUS_OK)
        s = find_errors(&f, &judged, r->folds, table, at, threads, &made.memory);
    model_free(&judged);
    made.targets = f.errors;
    *residuals = made;
    return s;
}

/* Makes a model's deviations one of the terms alone. */
static void isolate(error_bars *b, size_t targets, double floor, double noise, double spread)
{
    for (size_t j = 0; j < targets; j++) {
        b->floor[j] = floor;
        b->noise_scale[j] = noise;
        b->spread_scale[j] = spread;
    }
}

static bool has_noise(const model *m)
{
    for (size_t i = 0; i < m->member_count; i++)
        if (m->noise_shares[i] > 0)
            return true;
    return false;
}

/* The spread of all the networks on the table's rows, which is [rows][targets]. */
static status find_spreads(model *final, const fold_table *table, const workplace *at,
                           size_t threads, pool *memory, double **spreads)
{
    prediction job = {table->rows, .raw = table->inputs};
    TRY(ALLOCATE(memory, job.outputs, table->rows * model_outputs(final)));
    TRY(ALLOCATE(memory, job.deviations, table->rows * model_outputs(final)));
    *spreads = job.deviations;
    isolate(&final->bars, model_outputs(final), 0, 0, 1);
    predictor p;
    status s = predictor_start_for(&p, final, at->machine.kernels, threads, &job);
    if (s == STATUS_OK)
        predictor_run(&p, &job);
    predictor_free(&p);
    return s;
}

typedef struct {
    double out_of_fold, noise, spread;
} scales;

static scales fit_target(const findings *f, const double *spreads, const double *weights, size_t j,
                         residual *room)
{
    for (size_t row = 0, at = j; row < f->rows; row++, at += f->targets)
        room[row] = (residual){(float)(f->errors[at] / f->deviations[at]), (float)weights[row]};
    double factor = coverage_factor(room, f->rows), weight = 0, portion = 0;
    if (!(factor > 0))
        return (scales){isnan(factor), isnan(factor), 1};
    for (size_t row = 0, at = j; row < f->rows; row++, at += f->targets)
        if (!isnan(f->errors[at])) {
            double ratio = spreads[at] / (factor * f->deviations[at]);
            portion += weights[row] * fmin(ratio * ratio, 1);
            weight += weights[row];
        }
    portion /= weight;
    double spread = fmin(1, 0.25 / portion);
    return (scales){factor, factor * sqrt(1 - 2 * spread * portion), sqrt(spread)};
}

/* Twice a target's deviation. It comes from the rows, since not every target is scaled by that. */
static double find_reach(const fold_table *table, size_t targets, size_t j)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t row = 0; row < table->rows; row++) {
        double value = table->targets[row * targets + j], step = value - mean;
        if (isnan(value) || table->weights[row] == 0)
            continue;
        mean += step / ++count;
        squares += step * (value - mean);
    }
    return count > 0 ? 2 * sqrt(squares / count) : 0;
}

static status fit(model *judged, model *final, size_t folds, const fold_table *table,
                  const workplace *at, size_t threads, pool *scratch)
{
    size_t targets = model_outputs(final);
    bool noisy = has_noise(final);
    findings f;
    double *spreads = NULL;
    residual *room = NULL;
    TRY(error_bars_allocate(&judged->bars, &judged->memory, &judged->targets));
    TRY(error_bars_allocate(&final->bars, &final->memory, &final->targets));
    isolate(&judged->bars, targets, !noisy, noisy, 0);
    memset(judged->bars.reach, 0, targets * sizeof *judged->bars.reach);
    TRY(find_errors(&f, judged, folds, table, at, threads, scratch));
    TRY(find_spreads(final, table, at, threads, scratch, &spreads));
    TRY(ALLOCATE(scratch, room, table->rows));
    for (size_t j = 0; j < targets; j++) {
        scales found = fit_target(&f, spreads, table->weights, j, room);
        final->bars.floor[j] = noisy ? 0 : found.noise;
        final->bars.noise_scale[j] = noisy ? found.noise : 0;
        final->bars.reach[j] = find_reach(table, targets, j);
        final->bars.spread_scale[j] = found.spread;
        judged->bars.floor[j] = noisy ? 0 : found.out_of_fold;
        judged->bars.noise_scale[j] = noisy ? found.out_of_fold : 0;
    }
    judged->bars.are_scaled = final->bars.are_scaled = true;
    return STATUS_OK;
}

status bars_fit(model *judged, model *final, size_t folds, const fold_table *table,
                const workplace *at, size_t threads)
{
    pool scratch = {0};
    status s = fit(judged, final, folds, table, at, threads, &scratch);
    pool_free(&scratch);
    return s;
}
