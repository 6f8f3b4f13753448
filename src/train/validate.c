/* Scoring the model on held-out rows, and what follows from the score. */
#include "train/validate.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "cluster/cluster.h"
#include "train/outputs.h"

/* Multiply-adds between two looks at whether to stop: a few hundredths of a second. */
static const size_t SLICE_PRODUCTS = 1000000000;

static status merge_metrics(metrics *m)
{
    TRY(cluster_sum(m->sums, m->sum_count));
    TRY(cluster_greatest(m->peaks, m->peak_count));
    if (!metric_applies(METRIC_AUC, m->targets) || cluster_size() == 1)
        return STATUS_OK;
    pool scratch = {0};
    file_image all;
    status s = cluster_join(&scratch, m->scores, m->score_count * sizeof *m->scores, &all);
    if (s == STATUS_OK)
        s = RESERVE(m->scores, m->score_capacity, m->score_count = all.size / sizeof *m->scores);
    if (s == STATUS_OK)
        memcpy(m->scores, all.bytes, all.size);
    pool_free(&scratch);
    return s;
}

status validate_holdout(run *r, holdout *h, const float *parameters, const inspector *also,
                        bool *complete)
{
    double start = clock_seconds(), unscored = (double)h->count;
    size_t slice = size_clamp(SLICE_PRODUCTS / r->now.model.network.weight_count, 256, 8192);
    metrics_reset(&r->metrics);
    for (size_t at = 0; at < h->count && !cluster_stop_reason(); at += slice) {
        range rows = {at, size_min(at + slice, h->count)};
        TRY(holdout_score(h, rows, &r->predictor, parameters, &r->metrics));
        if (also)
            also->look(also->context, h, rows);
        unscored -= (double)range_length(rows);
        TRY(cluster_check_in());
        r->fraction = (double)rows.end / (double)h->count;
        if (rows.end < h->count)
            run_tell(r, EVENT_PROGRESS, "scoring held-out rows");
    }
    TRY(cluster_sum(&unscored, 1));
    *complete = unscored == 0;
    if (*complete)
        TRY(merge_metrics(&r->metrics));
    r->now.state.seconds[TIME_VALIDATION] += clock_seconds() - start;
    return STATUS_OK;
}

/* Lower is better. A metric that is undefined for these rows never steers: the loss does. */
static double score_of(const run *r)
{
    metric m = r->settings.monitor;
    double value = r->record.values[m];
    if (!r->validation_rows)
        return r->record.train_loss;
    if (isnan(value))
        return r->record.values[METRIC_LOSS];
    return metric_rises_when_better(m) ? -value : value;
}

static void judge_record(run *r)
{
    run_state *state = &r->now.state;
    double score = score_of(r);
    if (isfinite(score) && (state->best_step == 0 || score < state->best_score)) {
        state->best_step = run_step(r);
        state->best_score = score;
        state->stale = 0;
        if (!r->validation_rows)
            return;
        memcpy(r->now.best, run_current_parameters(r),
               r->now.model.network.parameter_count * sizeof *r->now.best);
        json_object_set_new(r->now.notes, "validation", metrics_to_json(&r->metrics));
    } else if (r->settings.schedule == SCHEDULE_PLATEAU && ++state->stale >= PLATEAU_PATIENCE) {
        state->stale = 0;
        r->stepper.schedule.halvings = ++state->halvings;
    }
}

status validate_and_record(run *r)
{
    position *at = &r->now.state.position;
    for (metric m = 0; m < METRIC_COUNT; m++)
        r->record.values[m] = NAN;
    if (r->validation_rows) {
        bool complete = false;
        TRY(validate_holdout(r, &r->validation, run_current_parameters(r), NULL, &complete));
        if (!complete)
            return STATUS_OK;
        metrics_compute(&r->metrics, r->record.values);
    }
    r->record.train_loss = at->loss_sum / at->rows;
    r->record.rate = schedule_rate(&r->stepper.schedule, at->step - 1);
    *at = (position){.step = at->step};
    r->now.state.recorded_step = at->step;
    judge_record(r);
    TRY(outputs_add_record(r));
    run_tell(r, EVENT_RECORD, NULL);
    return STATUS_OK;
}
