/* Labelled rows with their folds, in memory. */
#include "learn/folds/table.h"

#include <stdlib.h>
#include <string.h>

#include "train/rows/own_rows.h"

enum { MOST_ROWS = 100000, MOST_VALUES = 10000000, FEWEST_WIDE_ROWS = 1000 };

typedef enum { PART_INPUTS, PART_TARGETS, PART_WEIGHTS, PART_FOLDS, PARTS } part;

/* This rank's rows. */
typedef struct {
    const split *split;
    size_t widths[PARTS], capacities[PARTS], rows;
    double *values[PARTS];
} drawing;

/* A few recipes' outputs are kept for each row too. */
static size_t row_values(const row_source *source, size_t outputs)
{
    return source->schema->inputs.width + source->schema->targets.width + 4 * outputs;
}

static size_t most_rows(const row_source *source, size_t outputs)
{
    return size_clamp(MOST_VALUES / row_values(source, outputs), FEWEST_WIDE_ROWS, MOST_ROWS);
}

size_t fold_table_bytes(const row_source *source, size_t outputs)
{
    return size_min(source->rows, most_rows(source, outputs)) * row_values(source, outputs) *
           sizeof(double);
}

bool fold_table_holds_all(const row_source *source, size_t outputs)
{
    return source->rows <= most_rows(source, outputs);
}

static status add_row(void *context, const raw_rows *rows, size_t i)
{
    drawing *d = context;
    if (split_role(d->split, rows, i) == ROW_UNLABELLED)
        return STATUS_OK;
    size_t fold = split_fold(d->split, rows, i);
    const double *from[PARTS] = {
        rows->inputs + i * d->widths[PART_INPUTS], rows->targets + i * d->widths[PART_TARGETS],
        &(double){rows->weights ? rows->weights[i] : 1}, &(double){(double)fold}};
    for (part p = 0; p < PARTS; p++) {
        TRY(RESERVE(d->values[p], d->capacities[p], (d->rows + 1) * d->widths[p]));
        memcpy(d->values[p] + d->rows * d->widths[p], from[p], d->widths[p] * sizeof(double));
    }
    d->rows++;
    return STATUS_OK;
}

status fold_table_take(fold_table *t, row_source *source, size_t outputs, const split *s,
                       const workplace *at)
{
    *t = (fold_table){.schema = source->schema, .weight_name = source->weight_name};
    drawing d = {s, .widths = {t->schema->inputs.width, t->schema->targets.width, 1, 1}};
    double **joined[PARTS] = {&t->inputs, &t->targets, &t->weights, &t->folds};
    random_choice drawn = {random_key(0, RANDOM_TRIALS),
                           size_min(source->rows, most_rows(source, outputs)), source->rows};
    status result = own_rows_visit(&(own_rows){source, at->ranks, at->progress, "reading the folds",
                                               add_row, &d, .drawn = &drawn});
    for (part p = 0; p < PARTS; p++) {
        byte_buffer all = {0};
        if (result == STATUS_OK)
            result = communicator_join(at->ranks, &t->memory, d.values[p], d.rows,
                                       d.widths[p] * sizeof(double), &all);
        *joined[p] = (double *)(void *)all.bytes;
        t->rows = all.size / sizeof(double); /* the last part has one for each */
        free(d.values[p]);
    }
    return result;
}

array_source fold_table_source(const fold_table *t)
{
    array_source a = array_source_of(t->schema, t->rows, t->inputs, t->targets,
                                     t->weight_name ? t->weights : NULL);
    array_source_set_keys(&a, "fold", t->folds);
    a.source.weight_name = t->weight_name;
    a.source.keys_are_folds = true;
    return a;
}

void fold_table_free(fold_table *t)
{
    pool_free(&t->memory);
    *t = (fold_table){0};
}
