/* Raw rows that are already in memory. */
#include "data/array_source.h"

#include <math.h>
#include <stdio.h>

#include "base/sizes.h"

/* Between two reads, a reader looks at whether it should stop. */
enum { ROWS_AT_ONCE = 4096 };

static status read_rows(row_source *s, size_t most, raw_rows *rows)
{
    array_source *a = (array_source *)s;
    size_t first = a->next_row;
    *rows = (raw_rows){first,
                       size_min(size_min(most, ROWS_AT_ONCE), s->rows - first),
                       a->inputs + first * s->schema->inputs.width,
                       a->targets + first * s->schema->targets.width,
                       a->weights ? a->weights + first : NULL,
                       s,
                       a->keys ? a->keys + first : NULL};
    a->next_row += rows->count;
    return STATUS_OK;
}

static void seek_row(row_source *s, size_t row)
{
    ((array_source *)s)->next_row = size_min(row, s->rows);
}

static place_text place_row(const raw_rows *rows, size_t i)
{
    place_text p;
    snprintf(p.text, sizeof p.text, "the row at index %zu", rows->first + i);
    return p;
}

static bool column_can_hold(const column *c, double value)
{
    if (isnan(value) || c->kind != COLUMN_CATEGORY)
        return !isinf(value);
    return value >= CATEGORY_UNKNOWN && value < (double)c->levels.count && value == floor(value);
}

static status check_values(const columns *list, const double *value, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        for (const column *c = list->items; c < list->items + list->count; c++)
            for (size_t i = 0; i < c->width; i++, value++)
                if (!column_can_hold(c, *value))
                    return REFUSE("the row at index %zu has %g in %s, which is not %s", row, *value,
                                  c->name,
                                  isinf(*value) ? "finite" : "the code of one of its categories");
    return STATUS_OK;
}

array_source array_source_of(const schema *columns, size_t rows, const double *inputs,
                             const double *targets, const double *weights)
{
    return (array_source){{"the array", columns, weights ? "weight" : NULL, rows, read_rows,
                           seek_row, .place = place_row},
                          inputs,
                          targets,
                          .weights = weights};
}

status array_source_start(array_source *a, const schema *columns, size_t rows, const double *inputs,
                          const double *targets, const double *weights)
{
    *a = array_source_of(columns, rows, inputs, targets, weights);
    if (weights && !doubles_are_finite(weights, rows))
        return REFUSE(
            "a row's weight is missing or infinite; give every row one (0 leaves a row out)");
    TRY(check_values(&columns->inputs, inputs, rows));
    return check_values(&columns->targets, targets, rows);
}

void array_source_set_keys(array_source *a, const char *name, const double *keys)
{
    a->source.key_name = name;
    a->keys = keys;
}
