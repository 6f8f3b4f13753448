/* Refusal of a stray target.
 *
 * Distances are from a target's median. A long tail has wide gaps of its own, so the gap that makes
 * a stray is fitted to the tail: it is one that a power law as heavy would leave once in GAP_ODDS.
 */
#include "train/strays.h"

#include <math.h>

#include "train/rows/own_rows.h"
#include "train/setup/fit_targets.h"
#include "train/setup/ordinary.h"

/* Past WIDEST_GAP, the fit would be to that one value whatever the tail. */
enum { WIDEST_GAP = 1000, GAP_ODDS = 1000, SHORTEST_TAIL = 5, LONGEST_TAIL = 50 };

/* The least that a sample needs: of values, and of values that differ from its median. */
enum { FEWEST_ROWS = 15, FEWEST_VARIED = 3 };

/* Rows are counted in bands of distance, of which GAP_BANDS span the gap. */
enum { BANDS = 64, GAP_BANDS = 12 };

enum { TRAINING, VALIDATION, TEST, SOURCES };

/* A target whose farthest value may be a stray. */
typedef struct {
    size_t target;
    double median, farthest;
    double edge;    /* the distance within which no value is a stray: the end of band 0 */
    double log_gap; /* of the ratio of the distances on its two sides */
    size_t source;  /* that holds the farthest value */
} suspect;

typedef struct {
    double rows[BANDS], squares[BANDS];
} bands;

typedef struct {
    const trainer *trainer;
    const census *censuses[SOURCES]; /* empty for a source that is not given */
    suspect *suspects;
    size_t count;
    bands *bands;          /* [count] */
    double *farthest_rows; /* [count] */
} inquiry;

/* `tail` has `length` + 1 rising distances, and `outermost` more lie beyond it. Under a power law,
 * the spacings of their logarithms, each times its rank, are exponential with one mean. */
static double fit_log_gap(const double *tail, size_t length, size_t outermost)
{
    if (length < SHORTEST_TAIL)
        return log(WIDEST_GAP);
    double spacings = 0;
    for (size_t i = 0; i < length; i++)
        spacings += (double)(outermost + length - i) * log(tail[i + 1] / tail[i]);
    double unlikely = spacings * expm1(log(GAP_ODDS) / (double)length);
    return fmin(fmax(unlikely, log(STRAY_GAP)), log(WIDEST_GAP));
}

/* Turns the sample into distances. False if there are too few to tell a stray from the rest. */
static bool fit_tail(suspect *s, value_sample *sample)
{
    size_t count = sample->count, varied = 0;
    double *distances = sample->sorted;
    if (count < FEWEST_ROWS)
        return false;
    s->median = sample->sorted[count / 2];
    for (size_t i = 0; i < count; i++) {
        distances[i] = fabs(sample->sorted[i] - s->median);
        varied += distances[i] > 0;
    }
    if (varied < FEWEST_VARIED)
        return false;
    sort_present(distances, sample->spare, count);
    size_t outermost = size_min(most_strays(count), varied / 3);
    size_t length = size_min(varied / 4, LONGEST_TAIL), edge = count - outermost - 1;
    s->edge = distances[edge];
    s->log_gap = fit_log_gap(distances + edge - length, length, outermost);
    return true;
}

static size_t band_of(const suspect *s, double value)
{
    double ratio = fabs(value - s->median) / s->edge;
    return ratio > 1 ? (size_t)fmin(ceil(GAP_BANDS * log(ratio) / s->log_gap), BANDS - 1) : 0;
}

static void find_farthest(const inquiry *q, suspect *s)
{
    s->farthest = s->median;
    for (size_t source = 0; source < SOURCES; source++) {
        const census *c = q->censuses[source];
        for (int side = 0; c->width && side < 2; side++) {
            size_t value = c->schema->inputs.width + s->target;
            double end = side ? census_greatest(c, value) : census_least(c, value);
            if (isfinite(end) && fabs(end - s->median) > fabs(s->farthest - s->median)) {
                s->farthest = end;
                s->source = source;
            }
        }
    }
}

/* A transform brings a stray near, and a weight of 0 keeps it out of the loss. */
static status find_suspects(inquiry *q, pool *memory)
{
    const statistics *v = &q->trainer->statistics;
    const model *m = &q->trainer->state->model;
    value_sample sample;
    TRY(value_sample_allocate(&sample, v, memory));
    TRY(ALLOCATE(memory, q->suspects, v->target_count));
    for (size_t i = 0; i < v->target_count; i++) {
        if (m->targets.scaling.transform[i] != TRANSFORM_NONE ||
            (m->objective.weights && m->objective.weights[i] == 0))
            continue;
        suspect s = {.target = i};
        value_sample_take(&sample, v->input_count + i);
        if (!fit_tail(&s, &sample))
            continue;
        find_farthest(q, &s);
        if (band_of(&s, s.farthest) > GAP_BANDS &&
            !census_is_real(q->censuses[s.source], s.farthest,
                            &q->trainer->settings->reading.not_missing))
            q->suspects[q->count++] = s;
    }
    TRY(ALLOCATE(memory, q->bands, q->count));
    TRY(ALLOCATE(memory, q->farthest_rows, q->count));
    for (size_t i = 0; i < q->count; i++)
        q->farthest_rows[i] = INFINITY;
    return STATUS_OK;
}

static void count_row(const inquiry *q, size_t source, const double *targets, size_t row)
{
    for (size_t i = 0; i < q->count; i++) {
        const suspect *s = &q->suspects[i];
        double value = targets[s->target], ratio = (value - s->median) / s->edge;
        if (isnan(value))
            continue;
        size_t band = band_of(s, value);
        q->bands[i].rows[band]++;
        q->bands[i].squares[band] += ratio * ratio;
        if (value == s->farthest && source == s->source)
            q->farthest_rows[i] = fmin(q->farthest_rows[i], (double)row);
    }
}

static void count_held_out_rows(const inquiry *q, size_t source, const holdout *h)
{
    for (size_t i = 0; q->censuses[source]->width && i < h->count; i++) {
        holdout_pass_by(h, i);
        if (holdout_weight(h, i) != 0)
            count_row(q, source, holdout_truth(h, i), h->numbers[i]);
    }
}

static status count_training_row(void *context, const raw_rows *rows, size_t i)
{
    if (!rows->weights || rows->weights[i] != 0)
        count_row(context, TRAINING, rows->targets + i * rows->source->schema->targets.width,
                  rows->first + i);
    return STATUS_OK;
}

/* How many rows lie beyond the gap: 0 unless they are few, and outweigh a tenth of the others,
 * which is the usual share that validates. */
static double count_strays(const bands *b)
{
    double rows = 0, strays = 0, near = 0, far = 0;
    for (size_t band = 0, empty = 0; band < BANDS; band++) {
        if (empty < GAP_BANDS)
            empty = b->rows[band] == 0 ? empty + 1 : 0;
        rows += b->rows[band];
        strays += empty == GAP_BANDS ? b->rows[band] : 0;
        *(empty == GAP_BANDS ? &far : &near) += b->squares[band];
    }
    return strays <= (double)most_strays((size_t)rows) && far > near / 10 ? strays : 0;
}

static status refuse_stray(const inquiry *q, const suspect *s, const char *place, double strays)
{
    number_text value = census_spell(s->farthest);
    return REFUSE(
        "%s: the target '%s' is %s, and nearly all its values lie within %.3g of %.4g. "
        "%s would outweigh them: mend the data, add --missing %s to leave that value out, use "
        "--loss huber, which withstands outliers, or add --not-missing %s if it is real",
        place, q->trainer->state->model.targets.labels.items[s->target], value.text, s->edge,
        s->median, strays > 1 ? "This outlier and a few like it" : "This outlier", value.text,
        value.text);
}

static place_text locate(const inquiry *q, size_t source, size_t row)
{
    return source == TRAINING ? row_source_place(q->trainer->problem.rows, row)
                              : row_source_number(q->censuses[source]->name, row);
}

static status inquire(inquiry *q, pool *memory, const progress *p)
{
    communicator *ranks = q->trainer->at.ranks;
    TRY(find_suspects(q, memory));
    if (q->count == 0)
        return STATUS_OK;
    TRY(own_rows_visit(&(own_rows){q->trainer->problem.rows, ranks, p, "checking the targets",
                                   count_training_row, q, .inputs = &(range){0}}));
    count_held_out_rows(q, VALIDATION, &q->trainer->validation.mine);
    count_held_out_rows(q, TEST, &q->trainer->test.mine);
    TRY(communicator_sum(ranks, (double *)q->bands, q->count * sizeof(bands) / sizeof(double)));
    TRY(communicator_least(ranks, q->farthest_rows, q->count));
    for (size_t i = 0; i < q->count; i++) {
        double strays = count_strays(&q->bands[i]);
        if (strays == 0)
            continue;
        place_text place = locate(q, q->suspects[i].source, (size_t)q->farthest_rows[i]);
        return refuse_stray(q, &q->suspects[i], place.text, strays);
    }
    return STATUS_OK;
}

status check_for_stray_targets(const trainer *t, const progress *p)
{
    if (t->settings->task != TASK_REGRESSION || loss_is_robust(t->settings->loss.kind))
        return STATUS_OK;
    inquiry q = {t, .censuses = {&t->statistics.census, &t->validation.census, &t->test.census}};
    pool memory = {0};
    status result = inquire(&q, &memory, p);
    pool_free(&memory);
    return result;
}
