/* The error bars of a run with folds. docs/maths.md gives the method. */
#include "learn/folds/bars.h"

#include <math.h>

#include "evaluate/coverage.h"

/* What the networks' spread counts for, beside the noise. More would widen the bars of clean data
 * past the errors of its average. */
static const double SPREAD_SCALE = 0.3;

/* How much of the spread's part in the variance averaging removes. It would be all, if the networks
 * disagreed only by chance. */
static const double AVERAGED_AWAY = 0.85;

/* A fold's rows also choose its network's best step, so their errors look too small. The bars are
 * widened as if this many rows of each fold had been fitted exactly. */
static const double FLATTERED_ROWS = 3;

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

/* A network can learn a target's noise only from errors in another fold than its own. Errors of 0
 * teach it that there is none, which leaves that target to its floor. */
static void blank_unlearnable(const findings *f, const fold_table *table, size_t folds, size_t j)
{
    double first = NAN;
    for (size_t row = 0; row < f->rows; row++) {
        if (isnan(f->errors[row * f->targets + j]))
            continue;
        first = isnan(first) ? table->folds[row] : first;
        if (table->folds[row] != first)
            return;
    }
    for (size_t row = 0; row < f->rows; row++)
        if (table->folds[row] < (double)folds)
            f->errors[row * f->targets + j] = 0;
}

status bars_find_residuals(fold_table *residuals, const mixture *m, const roster *r,
                           const fold_table *table, const workplace *at, size_t threads)
{
    model judged = {0};
    findings f = {0};
    fold_table made = *table;
    made.memory = (pool){0};
    status s = mixture_assemble(m, r, true, &judged);
    if (s == STATUS_OK)
        s = find_errors(&f, &judged, r->folds, table, at, threads, &made.memory);
    for (size_t j = 0; s == STATUS_OK && j < f.targets; j++)
        blank_unlearnable(&f, table, r->folds, j);
    model_free(&judged);
    made.targets = f.errors;
    *residuals = made;
    return s;
}

/* One target's scales, as in model/error_bars.h. */
typedef struct {
    double floor, noise, spread;
} scales;

static void set_scales(error_bars *b, size_t j, scales s)
{
    b->floor[j] = s.floor;
    b->noise_scale[j] = s.noise;
    b->spread_scale[j] = s.spread;
}

/* Gives a model bars that are one of the terms alone. */
static void isolate(model *m, scales s)
{
    for (size_t j = 0; j < model_outputs(m); j++) {
        set_scales(&m->bars, j, s);
        m->bars.reach[j] = 0;
    }
}

static status find_term(model *final, scales term, const fold_table *table, const workplace *at,
                        size_t threads, pool *memory, double **deviations)
{
    prediction job = {table->rows, .raw = table->inputs};
    TRY(ALLOCATE(memory, job.outputs, table->rows * model_outputs(final)));
    TRY(ALLOCATE(memory, job.deviations, table->rows * model_outputs(final)));
    *deviations = job.deviations;
    isolate(final, term);
    predictor p;
    status s = predictor_start_for(&p, final, at->machine.kernels, threads, &job);
    if (s == STATUS_OK)
        predictor_run(&p, &job);
    predictor_free(&p);
    pool_release(memory, job.outputs);
    return s;
}

/* What one target's bars are fitted to. Each array has a value every `stride`, but the weights. */
typedef struct {
    size_t rows, stride;
    const double *errors, *noise, *spread, *weights;
    residual *room; /* [rows] */
} evidence;

static double deviation_at(const evidence *e, scales s, size_t row)
{
    size_t at = row * e->stride;
    return hypot(hypot(s.floor, s.noise * e->noise[at]), s.spread * e->spread[at]);
}

static scales times(scales s, double factor)
{
    return (scales){factor * s.floor, factor * s.noise, factor * s.spread};
}

/* The same proportions, with 90% intervals that cover 90%. */
static scales cover(const evidence *e, scales s)
{
    for (size_t row = 0; row < e->rows; row++)
        e->room[row] = (residual){(float)(e->errors[row * e->stride] / deviation_at(e, s, row)),
                                  (float)e->weights[row]};
    double factor = coverage_factor(e->room, e->rows);
    return times(s, isfinite(factor) ? factor : 1);
}

/* The weighted mean of a quantity over the rows that have an error. */
static double average(const evidence *e, scales s,
                      double (*of)(double error, double deviation, double spread))
{
    double sum = 0, weight = 0;
    for (size_t row = 0, at = 0; row < e->rows; row++, at += e->stride)
        if (!isnan(e->errors[at])) {
            sum += e->weights[row] * of(e->errors[at], deviation_at(e, s, row), e->spread[at]);
            weight += e->weights[row];
        }
    return sum / weight;
}

static double log_width(double error, double deviation, double spread)
{
    (void)error, (void)spread;
    return log(deviation);
}

/* The negative log likelihood, in which no row counts as over ten deviations out. */
static double surprise(double error, double deviation, double spread)
{
    (void)spread;
    return log(deviation) + fmin(pow(error / deviation, 2), 100) / 2;
}

static double spread_part(double error, double deviation, double spread)
{
    (void)error;
    return fmin(pow(spread / deviation, 2), 1);
}

/* Where errors are rare and large, the learnt noise is unsure, and a floor under it does better. */
static scales choose_floor(const evidence *e)
{
    scales best = {.noise = 1};
    double typical = exp(average(e, best, log_width));
    if (!(typical > 0)) /* none was learnt */
        return (scales){.floor = 1};
    double least = average(e, cover(e, best), surprise);
    for (int power = -2; power <= 3; power++) {
        scales s = {ldexp(typical, power), .noise = 1};
        double found = average(e, cover(e, s), surprise);
        best = found < least ? s : best;
        least = fmin(found, least);
    }
    return best;
}

/* An average errs less than its members do out of fold, and more so the more they disagree. */
static scales fit_final(const evidence *e, scales shape, size_t folds)
{
    size_t judged = 0;
    for (size_t row = 0; row < e->rows; row++)
        judged += !isnan(e->errors[row * e->stride]);
    scales s = cover(e, shape);
    s.spread = SPREAD_SCALE;
    s = cover(e, s);
    return times(s, sqrt(1 - AVERAGED_AWAY * fmin(average(e, s, spread_part), 1)) *
                        (1 + FLATTERED_ROWS * (double)folds / (double)size_max(judged, 1)));
}

static bool has_noise(const model *m)
{
    for (size_t i = 0; i < m->member_count; i++)
        if (m->noise_shares[i] > 0)
            return true;
    return false;
}

static bool has_errors(const evidence *e)
{
    for (size_t row = 0; row < e->rows; row++)
        if (!isnan(e->errors[row * e->stride]))
            return true;
    return false;
}

/* A target's deviation. It comes from the rows, since not every target is scaled by that, unless a
 * sample has none of them. */
static double find_deviation(const fold_table *table, const target_coder *t, size_t j)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t row = 0; row < table->rows; row++) {
        double value = table->targets[row * t->labels.count + j], step = value - mean;
        if (isnan(value) || table->weights[row] == 0)
            continue;
        mean += step / ++count;
        squares += step * (value - mean);
    }
    return count > 0 ? sqrt(squares / count)
                     : (scaling_undo(&t->scaling, j, 1) - scaling_undo(&t->scaling, j, -1)) / 2;
}

static status fit(model *judged, model *final, size_t folds, const fold_table *table,
                  const workplace *at, size_t threads, pool *scratch)
{
    findings f;
    double *noise = NULL, *spread = NULL;
    residual *room = NULL;
    TRY(error_bars_allocate(&judged->bars, &judged->memory, &judged->targets));
    TRY(error_bars_allocate(&final->bars, &final->memory, &final->targets));
    isolate(judged, (scales){.noise = 1});
    TRY(find_errors(&f, judged, folds, table, at, threads, scratch));
    TRY(find_term(final, (scales){.noise = 1}, table, at, threads, scratch, &noise));
    TRY(find_term(final, (scales){.spread = 1}, table, at, threads, scratch, &spread));
    TRY(ALLOCATE(scratch, room, table->rows));
    for (size_t j = 0; j < f.targets; j++) {
        evidence e = {f.rows,     f.targets,      f.errors + j, f.deviations + j,
                      spread + j, table->weights, room};
        double deviation = find_deviation(table, &final->targets, j);
        final->bars.reach[j] = 2 * deviation;
        if (!has_errors(&e)) { /* nothing shows that it is predicted better than by its mean */
            set_scales(&final->bars, j, (scales){deviation, .spread = SPREAD_SCALE});
            set_scales(&judged->bars, j, (scales){.floor = deviation});
            continue;
        }
        scales shape = has_noise(final) ? choose_floor(&e) : (scales){.floor = 1};
        set_scales(&judged->bars, j, cover(&e, shape));
        e.noise = noise + j;
        set_scales(&final->bars, j, fit_final(&e, shape, folds));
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
