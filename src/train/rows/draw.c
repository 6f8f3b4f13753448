/* A bounded sample of a table's rows. */
#include "train/rows/draw.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 20000,
    MOST_VALUES = 3000000, /* which bounds a wide table's rows, down to FEWEST_WIDE_ROWS */
    FEWEST_WIDE_ROWS = 1000
};

draw draw_begin(const schema *columns)
{
    size_t values = columns->inputs.width + columns->targets.width;
    return (draw){columns->inputs.width, columns->targets.width,
                  sizeof(drawn_row) + values * sizeof(double),
                  .most_rows = size_clamp(MOST_VALUES / values, FEWEST_WIDE_ROWS, MOST_ROWS)};
}

bool draw_takes(size_t number, double share)
{
    return random_unit(random_key(0, RANDOM_TRIALS), number) < share;
}

status draw_add(draw *d, const split *s, const raw_rows *rows, size_t i, bool validates)
{
    TRY(RESERVE(d->entries, d->capacity, (d->count + 1) * d->entry_size));
    drawn_row *e = draw_at(d, d->count++);
    *e = (drawn_row){rows->first + i, split_key(s, rows, i), validates ? 0 : DRAW_TRAINS,
                     split_place(s, rows, i), rows->weights ? rows->weights[i] : 1};
    memcpy(e->values, rows->inputs + i * d->inputs, d->inputs * sizeof(double));
    memcpy(e->values + d->inputs, rows->targets + i * d->targets, d->targets * sizeof(double));
    return STATUS_OK;
}

void draw_thin(draw *d, size_t first, double training_share, double validation_share)
{
    size_t kept = first;
    for (size_t i = first; i < d->count; i++)
        if (draw_takes(draw_at(d, i)->number,
                       draw_at(d, i)->fold ? training_share : validation_share))
            memmove(draw_at(d, kept++), draw_at(d, i), d->entry_size);
    d->count = kept;
}

static double share_of(const draw *d, row_role role, size_t rows)
{
    return (double)d->most_rows / (role == ROW_VALIDATES ? 2 : 1) / (double)size_max(rows, 1);
}

void draw_settle(draw *d, size_t training_rows, size_t validation_rows)
{
    draw_thin(d, 0, share_of(d, ROW_TRAINS, training_rows),
              share_of(d, ROW_VALIDATES, validation_rows));
}

/* A share only falls as more rows are counted. Settling leaves about 1.5 times `most_rows`. */
status draw_offer(draw *d, const split *s, const raw_rows *rows, size_t i, row_role role)
{
    if (role == ROW_UNLABELLED ||
        !draw_takes(rows->first + i, share_of(d, role, ++d->offered[role])))
        return STATUS_OK;
    if (4 * d->count > 7 * d->most_rows)
        draw_settle(d, d->offered[ROW_TRAINS], d->offered[ROW_VALIDATES]);
    return draw_add(d, s, rows, i, role == ROW_VALIDATES);
}

status draw_join(draw *d, size_t first, communicator *ranks)
{
    if (ranks->size == 1)
        return STATUS_OK;
    pool scratch = {0};
    byte_buffer all;
    TRY(RESERVE(d->entries, d->capacity, 1));
    status s = communicator_join(ranks, &scratch, draw_at(d, first), d->count - first,
                                 d->entry_size, &all);
    if (s == STATUS_OK)
        s = RESERVE(d->entries, d->capacity, first * d->entry_size + all.size);
    if (s == STATUS_OK) {
        memcpy(draw_at(d, first), all.bytes, all.size);
        d->count = first + all.size / d->entry_size;
    }
    pool_free(&scratch);
    return s;
}

void draw_free(draw *d)
{
    free(d->entries);
    *d = (draw){0};
}
