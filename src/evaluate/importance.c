/* Permutation importance.
 *
 * In a shuffle each row takes an input's value from another, its donor. All inputs have the same
 * donors, so that chance favours none of them. A single network's rows stay encoded, and only the
 * input's slots are exchanged. */
#include "evaluate/importance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "store/json.h"

enum {
    FEWEST_ROWS = 1000,
    MOST_ROWS = 100000,
    MOST_SHUFFLES = 10,       /* after which nearly all the error is from having only these rows */
    SAMPLE_BYTES = 64 << 20,  /* and as much again at most, for a copy of one input */
    STRETCH_VALUES = 1 << 20, /* outputs that are held at once */
};

/* Multiply-adds for all inputs together: some seconds on two cores. */
static const double WORK = 4e11;

/* The chance that any of the inputs which do not matter is reported as clear. */
static const double FALSE_CHANCE = 0.05;

/* How much one input raises the loss, with the standard error of that. */
typedef struct {
    const char *name;
    size_t order;
    double rise, error;
} finding;

typedef struct {
    pool memory;
    holdout *rows;
    predictor predictor;
    size_t count, shuffles;
    double *weights, total; /* [count] in the loss, and their sum */
    size_t *donors;         /* [shuffles][count] */
    float *usual;           /* [count] losses, with nothing shuffled */
    float *losses;          /* [shuffles][count], for the input at hand */
    double *influence;      /* [count] */
    names value_names;
    finding *findings;
} study;

static size_t input_count(const importance *i, const model *m)
{
    return i->splits_blocks ? m->schema.inputs.width : m->schema.inputs.count;
}

void importance_start(importance *i, const model *m)
{
    double affordable = WORK / (double)input_count(i, m) / (double)model_products(m);
    i->shuffled_rows = i->rows ? i->rows : (size_t)fmin(fmax(affordable, FEWEST_ROWS), MOST_ROWS);
    size_t room = size_max(SAMPLE_BYTES / holdout_row_bytes(m), FEWEST_ROWS / MOST_SHUFFLES);
    i->sample = (row_sample){.rows.model = m,
                             .most = i->rows ? i->rows : size_min(i->shuffled_rows, room),
                             .key = random_at(random_key(i->seed, RANDOM_IMPORTANCE), 0)};
}

/* A row gives its values as often as its weight says: once, if all weigh the same. */
static void deal_donors(size_t *donors, const row_sample *s, uint64_t key)
{
    size_t count = s->rows.count, donor = 0;
    double total = 0, reach = row_sample_weight(s, 0), start = random_unit(key, 0);
    for (size_t row = 0; row < count; row++)
        total += row_sample_weight(s, row);
    for (size_t turn = 0; turn < count; turn++) {
        while (donor + 1 < count && reach <= ((double)turn + start) * total / (double)count)
            reach += row_sample_weight(s, ++donor);
        donors[random_permute(random_at(key, 1), turn, count)] = donor;
    }
}

/* A label that the model lacks has the same loss whatever the inputs are. */
static status score_rows(study *t, float *losses)
{
    const model *m = t->rows->model;
    size_t stretch = size_max(STRETCH_VALUES / model_outputs(m), PADDING);
    for (size_t first = 0; first < t->count; first += stretch) {
        range rows = {first, size_min(first + stretch, t->count)};
        TRY(holdout_predict(t->rows, rows, &t->predictor, NULL, false));
        memcpy(losses + first, t->rows->losses, range_length(rows) * sizeof *losses);
    }
    for (size_t row = 0; m->targets.task == TASK_CLASSIFICATION && row < t->count; row++)
        if (targets_class(&m->targets, holdout_truth(t->rows, row)) == NAME_ABSENT)
            losses[row] = 0;
    return STATUS_OK;
}

static status study_start(study *t, importance *i, size_t threads)
{
    const model *m = t->rows->model;
    size_t count = t->count = t->rows->count;
    t->shuffles = size_clamp(i->shuffled_rows / count, 1, MOST_SHUFFLES);
    TRY(ALLOCATE(&t->memory, t->weights, count));
    TRY(ALLOCATE(&t->memory, t->donors, t->shuffles * count));
    TRY(ALLOCATE(&t->memory, t->usual, count));
    TRY(ALLOCATE(&t->memory, t->losses, t->shuffles * count));
    TRY(ALLOCATE(&t->memory, t->influence, count));
    TRY(ALLOCATE(&t->memory, t->findings, input_count(i, m)));
    TRY(columns_name_values(&m->schema.inputs, &t->value_names));
    for (size_t row = 0; row < count; row++)
        t->total += t->weights[row] =
            row_sample_weight(&i->sample, row) * holdout_class_weight(t->rows, row);
    for (size_t s = 0; s < t->shuffles; s++)
        deal_donors(t->donors + s * count, &i->sample,
                    random_at(random_key(i->seed, RANDOM_IMPORTANCE), 1 + s));
    TRY(predictor_start_for(&t->predictor, m, kernels_best(), threads,
                            &(prediction){.count = count}));
    return score_rows(t, t->usual);
}

/* The same bytes of every row, and a copy of them as they were. */
typedef struct {
    char *first, *kept;
    size_t stride, size;
} strip;

/* Returns how many strips hold these raw values, in the form of the rows that the model reads. */
static size_t find_strips(const holdout *h, range values, strip strips[MOST_SLOT_RUNS])
{
    const featuriser *f = &h->model->features;
    if (h->model->member_count) {
        strips[0] = (strip){(char *)(h->raw + values.begin), NULL, f->value_count * sizeof *h->raw,
                            range_length(values) * sizeof *h->raw};
        return 1;
    }
    range slots[MOST_SLOT_RUNS];
    size_t count = featuriser_slots_of(f, values, slots);
    for (size_t k = 0; k < count; k++)
        strips[k] = (strip){(char *)(h->encoded + slots[k].begin), NULL,
                            holdout_part_bytes(h->model, HOLDOUT_ENCODED),
                            range_length(slots[k]) * sizeof *h->encoded};
    return count;
}

/* With no donors, each row gets its own values back. */
static void fill_strips(const strip *strips, size_t count, const size_t *donors, size_t rows)
{
    for (const strip *s = strips; s < strips + count; s++)
        for (size_t row = 0; row < rows; row++)
            memcpy(s->first + row * s->stride, s->kept + (donors ? donors[row] : row) * s->size,
                   s->size);
}

static status score_shuffles(study *t, range values, pool *scratch)
{
    strip strips[MOST_SLOT_RUNS];
    size_t count = find_strips(t->rows, values, strips);
    for (strip *s = strips; s < strips + count; s++) {
        TRY(ALLOCATE(scratch, s->kept, t->count * s->size));
        for (size_t row = 0; row < t->count; row++)
            memcpy(s->kept + row * s->size, s->first + row * s->stride, s->size);
    }
    for (size_t s = 0; s < t->shuffles; s++) {
        fill_strips(strips, count, t->donors + s * t->count, t->count);
        TRY(score_rows(t, t->losses + s * t->count));
    }
    fill_strips(strips, count, NULL, t->count);
    return STATUS_OK;
}

/* Two changes in loss are independent only if they share neither a row nor a donor. So the variance
 * adds up each row's influence in both its roles, and takes off the terms that this counts twice.
 */
static void summarise(study *t, finding *f)
{
    size_t pairs = t->shuffles * t->count;
    double whole = t->total * (double)t->shuffles, sum = 0, alone = 0, together = 0;
    for (size_t p = 0; p < pairs; p++)
        sum += t->weights[p % t->count] * ((double)t->losses[p] - t->usual[p % t->count]);
    f->rise = sum / whole;
    memset(t->influence, 0, t->count * sizeof *t->influence);
    for (size_t p = 0; p < pairs; p++) {
        size_t row = p % t->count;
        double term = t->weights[row] / whole * ((double)t->losses[p] - t->usual[row] - f->rise);
        t->influence[row] += term;
        t->influence[t->donors[p]] += term;
        alone += term * term;
    }
    for (size_t row = 0; row < t->count; row++)
        together += t->influence[row] * t->influence[row];
    f->error = sqrt(fmax(together - alone, alone));
}

static status measure_inputs(study *t, const importance *i, const progress *shown)
{
    const model *m = t->rows->model;
    size_t count = input_count(i, m);
    range values = {0, 0};
    for (size_t k = 0; k < count; k++) {
        const column *c = i->splits_blocks ? NULL : &m->schema.inputs.items[k];
        values = (range){values.end, values.end + (c ? c->width : 1)};
        t->findings[k] = (finding){c ? c->name : t->value_names.items[k], .order = k};
        pool scratch = {0};
        status s = score_shuffles(t, values, &scratch);
        pool_free(&scratch);
        TRY(s);
        summarise(t, &t->findings[k]);
        TRY(progress_report(shown, "shuffling the inputs", (double)(k + 1) / (double)count));
    }
    return STATUS_OK;
}

/* A loss that overflows has risen the most. */
static int compare_findings(const void *first, const void *second)
{
    const finding *a = first, *b = second;
    double x = isnan(a->rise) ? INFINITY : a->rise, y = isnan(b->rise) ? INFINITY : b->rise;
    return x != y ? (x < y) - (x > y) : (a->order > b->order) - (a->order < b->order);
}

static json_t *list_findings(finding *findings, size_t count)
{
    json_t *list = json_array();
    qsort(findings, count, sizeof *findings, compare_findings);
    double least_ratio = sqrt(2 * log((double)count / FALSE_CHANCE));
    for (const finding *f = findings; f < findings + count; f++)
        // clang-format off
        json_array_append_new(list, json_pack("{s:s, s:o, s:o, s:b}",
            "name", f->name,
            "rise", json_from_number(f->rise),
            "standard_error", json_from_number(f->error),
            "clear", f->rise > least_ratio * f->error));
    // clang-format on
    return list;
}

status importance_measure(importance *i, size_t threads, const progress *shown, json_t **result)
{
    study t = {.rows = &i->sample.rows};
    if (t.rows->count < 2)
        return REFUSE("--importance needs two or more rows with a target and a weight above zero");
    status s = study_start(&t, i, threads);
    if (s == STATUS_OK)
        s = measure_inputs(&t, i, shown);
    if (s == STATUS_OK)
        // clang-format off
        *result = json_pack("{s:I, s:I, s:I, s:o}",
            "rows", (json_int_t)t.count,
            "shuffles", (json_int_t)t.shuffles,
            "seed", (json_int_t)i->seed,
            "inputs", list_findings(t.findings, input_count(i, t.rows->model)));
    // clang-format on
    predictor_free(&t.predictor);
    names_free(&t.value_names);
    pool_free(&t.memory);
    return s;
}

void importance_free(importance *i)
{
    row_sample_free(&i->sample);
}
