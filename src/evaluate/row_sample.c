/* A random sample of scored rows. */
#include "evaluate/row_sample.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

static double loss_weight(const holdout *h, size_t row)
{
    return holdout_weight(h, row) * holdout_class_weight(h, row);
}

static void heap_push(sample_place *heap, size_t at, sample_place new)
{
    for (; at && heap[(at - 1) / 2].priority > new.priority; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = new;
}

static void heap_replace_lowest(sample_place *heap, size_t count, sample_place new)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].priority < heap[child].priority;
        if (heap[child].priority >= new.priority)
            break;
        heap[at] = heap[child];
    }
    heap[at] = new;
}

static status offer_row(row_sample *s, const holdout *batch, size_t row)
{
    sample_place new = {loss_weight(batch, row) / (1 - random_unit(s->key, s->offered++)),
                        s->rows.count};
    if (s->rows.count < s->most) {
        TRY(holdout_reserve(&s->rows, s->rows.count + 1));
        TRY(RESERVE(s->heap, s->heap_capacity, s->rows.count + 1));
        heap_push(s->heap, s->rows.count++, new);
    } else {
        s->threshold = fmax(s->threshold, fmin(new.priority, s->heap[0].priority));
        if (new.priority <= s->heap[0].priority)
            return STATUS_OK;
        new.row = s->heap[0].row;
        heap_replace_lowest(s->heap, s->rows.count, new);
    }
    holdout_copy_row(&s->rows, new.row, batch, row);
    return STATUS_OK;
}

status row_sample_offer(row_sample *s, const holdout *batch)
{
    for (size_t row = 0; row < batch->count; row++)
        if (loss_weight(batch, row) > 0)
            TRY(offer_row(s, batch, row));
    return STATUS_OK;
}

double row_sample_weight(const row_sample *s, size_t row)
{
    return holdout_weight(&s->rows, row) * fmax(1, s->threshold / loss_weight(&s->rows, row));
}

void row_sample_free(row_sample *s)
{
    holdout_free(&s->rows);
    free(s->heap);
    *s = (row_sample){0};
}
