/* Scoring weights on held-out rows. */
#include "train/scorer.h"

/* Multiply-adds between two looks at whether to stop: a few hundredths of a second. */
static const size_t SLICE_PRODUCTS = 1000000000;

/* What a cell of the confusion matrix takes in the copies of the metrics that are kept as JSON. */
enum { REPORTED_SUM_BYTES = 120 };

status scorer_start(scorer *s, const model *m, const workplace *at, size_t threads, size_t rows)
{
    s->at = at;
    TRY(predictor_start(&s->predictor, m, at->machine.kernels, threads, rows));
    return metrics_start(&s->metrics, &m->targets);
}

static size_t slice_rows(const model *m)
{
    return size_clamp(SLICE_PRODUCTS / model_products(m), 256, 8192);
}

status scorer_measure(const model *m, const workplace *at, size_t threads, size_t rows,
                      size_t *bytes)
{
    scorer s = {0};
    status result = scorer_start(&s, m, at, threads, rows);
    for (size_t t = 0; result == STATUS_OK && t < s.predictor.threads; t++)
        pool_release(&s.predictor.memory, s.predictor.slots[t]); /* its rows come encoded */
    *bytes = s.predictor.memory.bytes + s.metrics.memory.bytes +
             size_min(rows, slice_rows(m)) * model_outputs(m) * sizeof(double);
    if (rows > 0)
        *bytes += s.metrics.sum_count * REPORTED_SUM_BYTES;
    size_t ranks = at->ranks->size, sorted = communicator_leads(at->ranks) ? rows * ranks : 0;
    if (metric_applies(METRIC_AUC,
                       &m->targets)) /* the lead sorts every rank's scores, in two arrays */
        *bytes += (2 * sorted + (ranks > 1 ? rows : 0)) * sizeof *s.metrics.scores;
    scorer_free(&s);
    return result;
}

status scorer_merge(metrics *m, communicator *ranks)
{
    TRY(communicator_sum(ranks, m->sums, m->sum_count));
    TRY(communicator_greatest(ranks, m->peaks, m->peak_count));
    if (!metric_applies(METRIC_AUC, m->targets) || ranks->size == 1)
        return STATUS_OK;
    pool scratch = {0};
    byte_buffer all;
    status s = communicator_join_on_lead(ranks, &scratch, m->scores, m->score_count,
                                         sizeof *m->scores, &all);
    if (s == STATUS_OK)
        m->ranking = metrics_rank((score *)(void *)all.bytes, all.size / sizeof *m->scores);
    pool_free(&scratch);
    m->is_ranked = true;
    return s ? s : communicator_broadcast(ranks, &m->ranking, sizeof m->ranking);
}

status scorer_run(scorer *s, holdout *h, const float *parameters, const inspector *also,
                  bool *complete)
{
    communicator *ranks = s->at->ranks;
    double unscored = (double)h->count;
    size_t slice = size_min(slice_rows(h->model), holdout_stretch(h));
    metrics_reset(&s->metrics);
    for (size_t first = 0; first < h->count && !ranks->stop; first += slice) {
        range rows = {first, size_min(first + slice, h->count)};
        TRY(holdout_score(h, rows, &s->predictor, parameters, &s->metrics));
        if (also)
            also->look(also->context, h, rows);
        holdout_rest(h);
        unscored -= (double)range_length(rows);
        TRY(communicator_check_in(ranks));
        if (rows.end < h->count)
            TRY(progress_report(s->at->progress, "scoring held-out rows",
                                (double)rows.end / (double)h->count));
    }
    TRY(communicator_sum(ranks, &unscored, 1));
    *complete = unscored == 0;
    return *complete ? scorer_merge(&s->metrics, ranks) : STATUS_OK;
}

void scorer_free(scorer *s)
{
    metrics_free(&s->metrics);
    predictor_free(&s->predictor);
}
