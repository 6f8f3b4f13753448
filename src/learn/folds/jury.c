/* Predictions out of fold. */
#include "learn/folds/jury.h"

#include "model/ensemble.h"

enum { ROWS_AT_ONCE = 4096 };

typedef struct juror {
    model view; /* of the whole, in which only this fold's networks have a share */
    predictor predictor;
    holdout rows;
    size_t delivered;
} juror;

static status borrow_network(const trainee *t, bool as_judged, model *view)
{
    *view = t->state.model;
    view->memory = (pool){0};
    view->borrows_columns = true;
    view->parameters = as_judged && t->state.best ? t->state.best : view->parameters;
    view->training = (names){0};
    return names_add_all(&view->training, &t->state.model.training);
}

static bool has_use_for(const mixture *m, size_t recipe)
{
    return m->shares[recipe] > 0 || m->noise_shares[recipe] > 0;
}

static status assemble(const mixture *m, const roster *r, bool as_judged, model *whole,
                       model *members, pool *scratch)
{
    double *shares = NULL, *noise_shares = NULL;
    size_t count = 0;
    TRY(ALLOCATE(scratch, shares, r->count));
    TRY(ALLOCATE(scratch, noise_shares, r->count));
    for (size_t i = 0; i < r->count; i++) {
        shares[count] = m->shares[i / r->folds] / (double)r->folds;
        noise_shares[count] = m->noise_shares[i / r->folds] / (double)r->folds;
        if (has_use_for(m, i / r->folds))
            TRY(borrow_network(&r->trainees[i], as_judged, &members[count++]));
    }
    return ensemble_make(whole, members, shares, noise_shares, count);
}

status mixture_assemble(const mixture *m, const roster *r, bool as_judged, model *whole)
{
    pool scratch = {0};
    model *members = NULL;
    status s = ALLOCATE(&scratch, members, r->count);
    if (s == STATUS_OK)
        s = assemble(m, r, as_judged, whole, members, &scratch);
    for (size_t i = 0; members && i < r->count; i++)
        model_free(&members[i]);
    pool_free(&scratch);
    return s;
}

void mixture_take_over(const mixture *m, roster *r, model *whole)
{
    for (size_t i = 0, count = 0; i < r->count; i++)
        if (has_use_for(m, i / r->folds)) {
            whole->members[count++].memory = r->trainees[i].state.model.memory;
            r->trainees[i].state.model.memory = (pool){0};
        }
}

status jury_start(jury *j, const model *whole, size_t folds, const kernels *k, size_t threads)
{
    TRY(ALLOCATE(&j->memory, j->jurors, folds));
    for (j->folds = 0; j->folds < folds;) {
        size_t fold = j->folds++;
        juror *one = &j->jurors[fold];
        one->view = *whole;
        one->rows.model = &one->view;
        TRY(ALLOCATE(&j->memory, one->view.shares, whole->member_count));
        TRY(ALLOCATE(&j->memory, one->view.noise_shares, whole->member_count));
        for (size_t i = fold; i < whole->member_count; i += folds) {
            one->view.shares[i] = whole->shares[i] * (double)folds;
            one->view.noise_shares[i] = whole->noise_shares[i] * (double)folds;
        }
        TRY(predictor_start(&one->predictor, &one->view, k, threads, ROWS_AT_ONCE / folds));
    }
    return metrics_start(&j->metrics, &whole->targets);
}

static status deliver(juror *one, size_t fold, verdict_taker to)
{
    const holdout *h = &one->rows;
    size_t row = one->delivered++, at = row * model_outputs(h->model);
    verdict v = {h->numbers[row],        fold,
                 holdout_weight(h, row), holdout_truth(h, row),
                 h->outputs + at,        h->model->bars.exist ? h->deviations + at : NULL};
    return to.take(to.context, &v);
}

static status judge(jury *j, const raw_rows *rows, const split *s, size_t *folds, verdict_taker to)
{
    for (juror *one = j->jurors; one < j->jurors + j->folds; one++)
        one->rows.count = one->delivered = 0;
    for (size_t i = 0; i < rows->count; i++) {
        folds[i] = split_has_label(s, rows, i) ? split_fold(s, rows, i) : j->folds;
        if (folds[i] < j->folds)
            TRY(holdout_add(&j->jurors[folds[i]].rows, rows, i));
    }
    for (juror *one = j->jurors; one < j->jurors + j->folds; one++)
        TRY(holdout_score(&one->rows, (range){0, one->rows.count}, &one->predictor, NULL,
                          &j->metrics));
    for (size_t i = 0; i < rows->count; i++)
        if (folds[i] < j->folds)
            TRY(deliver(&j->jurors[folds[i]], folds[i], to));
    return STATUS_OK;
}

status jury_judge(jury *j, const raw_rows *rows, const split *s, verdict_taker to)
{
    size_t *folds = NULL;
    TRY(ALLOCATE(&j->memory, folds, rows->count + 1));
    status result = judge(j, rows, s, folds, to);
    pool_release(&j->memory, folds);
    return result;
}

void jury_free(jury *j)
{
    for (juror *one = j->jurors; one && one < j->jurors + j->folds; one++) {
        predictor_free(&one->predictor);
        holdout_free(&one->rows);
    }
    metrics_free(&j->metrics);
    pool_free(&j->memory);
}

status jury_judge_table(const model *whole, size_t folds, const fold_table *table,
                        const workplace *at, size_t threads, verdict_taker to)
{
    jury j = {0};
    array_source all = fold_table_source(table);
    const split given = {.takes_partial_targets = true}; /* the table has no other rows */
    status s = jury_start(&j, whole, folds, at->machine.kernels, threads);
    for (raw_rows rows = {.count = 1}; s == STATUS_OK && rows.count;) {
        s = all.source.read(&all.source, ROWS_AT_ONCE, &rows);
        if (s == STATUS_OK)
            s = jury_judge(&j, &rows, &given, to);
    }
    jury_free(&j);
    return s;
}
