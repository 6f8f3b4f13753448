/* What each recipe counts for. There are a number of equal votes, and each in turn goes to the
 * recipe that lowers the mixture's loss the most. So a poor recipe gets none, and is left out. */
#include "learn/folds/mixing.h"

#include <math.h>
#include <string.h>

#include "evaluate/output_loss.h"

enum { VOTES = 12 };

typedef struct {
    const fold_table *table;
    const workplace *at;
    size_t threads;
    holdout rows;                    /* the table's that have a fold, as one network has them */
    size_t values;                   /* in each of the next three: [rows][outputs] */
    double *predicted[MOST_RECIPES]; /* NULL for a recipe that cannot be used */
    double *voted;                   /* the sum of the predictions that have votes */
    double *mixed;
    float *losses;
} ballot;

bool mixing_is_needed(const roster *r)
{
    return r->recipes > 1;
}

/* Where the next row's prediction is written. */
typedef struct {
    double *next;
    size_t outputs;
} notebook;

static status note_prediction(void *context, const verdict *v)
{
    notebook *n = context;
    memcpy(n->next, v->outputs, n->outputs * sizeof *v->outputs);
    n->next += n->outputs;
    return STATUS_OK;
}

static status predict(const ballot *b, const roster *r, size_t recipe)
{
    mixture alone = {0};
    alone.shares[recipe] = 1;
    model whole = {0};
    notebook n = {b->predicted[recipe], model_outputs(b->rows.model)};
    status s = mixture_assemble(&alone, r, true, &whole);
    if (s == STATUS_OK)
        s = jury_judge_table(&whole, r->folds, b->table, b->at, b->threads,
                             (verdict_taker){note_prediction, &n});
    model_free(&whole);
    return s;
}

/* The loss if one more vote, making `votes`, went to this recipe. */
static status find_loss(const ballot *b, size_t recipe, size_t votes, double *loss)
{
    const holdout *h = &b->rows;
    for (size_t i = 0; i < b->values; i++)
        b->mixed[i] = (b->voted[i] + b->predicted[recipe][i]) / (double)votes;
    TRY(output_losses(h->model, b->at->machine.kernels,
                      &(prediction){.count = h->count,
                                    .encoded = h->encoded,
                                    .stride = model_row_layout(h->model, false).stride,
                                    .outputs = b->mixed,
                                    .losses = b->losses}));
    *loss = 0;
    for (size_t row = 0; row < h->count; row++)
        *loss += holdout_weight(h, row) * b->losses[row];
    return STATUS_OK;
}

static status vote(ballot *b, size_t recipes, size_t votes, size_t *best)
{
    double least = NAN, loss = NAN;
    const double *chosen = NULL;
    for (size_t recipe = 0; recipe < recipes; recipe++) {
        if (!b->predicted[recipe])
            continue;
        TRY(find_loss(b, recipe, votes, &loss));
        if (loss < least || isnan(least)) {
            *best = recipe;
            chosen = b->predicted[recipe];
            least = loss;
        }
    }
    for (size_t i = 0; chosen && i < b->values; i++)
        b->voted[i] += chosen[i];
    return STATUS_OK;
}

static status take_rows(ballot *b, size_t folds)
{
    array_source all = fold_table_source(b->table);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(all.source.read(&all.source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if (rows.keys[i] < (double)folds)
                TRY(holdout_add(&b->rows, &rows, i));
    }
    b->values = b->rows.count * model_outputs(b->rows.model);
    return STATUS_OK;
}

static status hold_ballot(mixture *m, const roster *r, ballot *b, pool *scratch)
{
    TRY(take_rows(b, r->folds));
    TRY(ALLOCATE(scratch, b->voted, b->values));
    TRY(ALLOCATE(scratch, b->mixed, b->values));
    TRY(ALLOCATE(scratch, b->losses, b->rows.count));
    for (size_t recipe = 0; recipe < r->recipes; recipe++)
        if (roster_can_use(r, recipe)) {
            TRY(ALLOCATE(scratch, b->predicted[recipe], b->values));
            TRY(predict(b, r, recipe));
        }
    for (size_t votes = 1, best = 0; votes <= VOTES; votes++) {
        TRY(vote(b, r->recipes, votes, &best));
        m->shares[best] += 1.0 / VOTES;
    }
    return STATUS_OK;
}

void mixing_share_noise(mixture *m, const roster *r)
{
    for (size_t recipe = 0; recipe < r->recipes; recipe++)
        if (model_learns_noise(&roster_trainee(r, recipe, 0)->state.model))
            m->noise_shares[recipe] = m->shares[recipe];
    if (r->learns_noise && roster_next(r) == r->count && roster_can_use(r, r->recipes))
        m->noise_shares[r->recipes] = 1;
}

status mixing_choose(mixture *m, const roster *r, const fold_table *table, const workplace *at,
                     size_t threads)
{
    size_t first = 0;
    while (!roster_can_use(r, first))
        first++;
    ballot b = {table, at, threads, .rows.model = &roster_trainee(r, first, 0)->state.model};
    pool scratch = {0};
    *m = (mixture){.shares = {!mixing_is_needed(r)}};
    status s = mixing_is_needed(r) ? hold_ballot(m, r, &b, &scratch) : STATUS_OK;
    holdout_free(&b.rows);
    pool_free(&scratch);
    return s;
}
