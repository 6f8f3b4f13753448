/* One rank's training rows, encoded. */
#include "train/rows/shard.h"

#include <errno.h>
#include <string.h>

/* Of rows that are written together, where there are no windows to hold them. */
enum { ROOM_BYTES = 4 << 20 };

row_layout shard_layout(const model *m, bool refits)
{
    bool is_weighted = m->weight_name || refits;
    for (size_t c = 0; c < m->targets.labels.count; c++)
        is_weighted |= m->targets.class_weights[c] != 1;
    row_layout layout = model_row_layout(m, is_weighted);
    layout.stride += refits;
    return layout;
}

/* Fetched rows lie apart, as a row's last vector may reach past it while the next is being read. */
static size_t fetched_stride(const row_layout *layout)
{
    return layout->stride + PADDING;
}

static size_t count_room_rows(const batch_order *b, const row_layout *layout, residence r)
{
    switch (r) {
    case SHARD_RESIDENT:
        break;
    case SHARD_BY_WINDOW:
        return 2 * b->window_slabs * batch_order_slab_rows(b);
    case SHARD_BY_ROW:
        return size_max(divide_up(range_length(b->strata) * fetched_stride(layout), layout->stride),
                        divide_up(ROOM_BYTES, layout->stride * sizeof(float)));
    }
    return range_length(b->owned);
}

size_t shard_bytes(const batch_order *b, const row_layout *layout, residence r)
{
    return pool_footprint((count_room_rows(b, layout, r) * layout->stride + 2 * PADDING) *
                          sizeof(float));
}

/* Getting pages from the kernel is the slowest part of loading, so all threads share it. That also
 * spreads the shard, which they all read, over their NUMA nodes. */
static status touch_pages(float *values, size_t count, size_t threads, const progress *p)
{
    enum { PAGE = 1024, BETWEEN_REPORTS = 64 << 20 };
    for (size_t first = 0; first < count; first += BETWEEN_REPORTS) {
        size_t end = size_min(count, first + BETWEEN_REPORTS);
#pragma omp parallel for num_threads(threads) if (count > BETWEEN_REPORTS / 16)
        for (size_t at = first; at < end; at += PAGE)
            values[at] = 0;
        TRY(progress_report(p, "loading the data", 0));
    }
    return STATUS_OK;
}

status shard_allocate(shard *s, const batch_order *b, row_layout layout, residence r,
                      size_t threads, const progress *p)
{
    s->layout = layout;
    s->residence = r;
    s->rows = range_length(b->owned);
    s->room_rows = count_room_rows(b, &layout, r);
    s->file.order = *b;
    s->file.stride = layout.stride;
    /* A row's last vector may reach past it, and so must not reach the window that is being read.
     */
    TRY(ALLOCATE(&s->memory, s->room, s->room_rows * layout.stride + 2 * PADDING));
    s->values = s->room;
    s->current = (shard_window){SIZE_MAX, .values = s->room};
    s->next =
        (shard_window){SIZE_MAX, .values = s->room + s->room_rows / 2 * layout.stride + PADDING};
    return touch_pages(s->room, s->room_rows * layout.stride, threads, p);
}

static void *read_next_window(void *context)
{
    shard *s = context;
    const batch_order *b = &s->file.order;
    shard_window *w = &s->next;
    size_t slabs = divide_up(range_length(batch_order_window_steps(b, w->window)), b->block);
    w->error = 0;
    for (size_t i = 0; i < slabs && !w->error; i++)
        if (!row_file_read_slab(&s->file, batch_order_slab(b, w->window, i),
                                w->values + i * batch_order_slab_rows(b) * s->file.stride))
            w->error = errno;
    return NULL;
}

static void finish_reading(shard *s)
{
    if (s->is_reading)
        pthread_join(s->reader, NULL);
    s->is_reading = false;
}

/* Without a thread to read ahead, each window is read when it is needed. */
static status move_to_window(shard *s, size_t window)
{
    bool was_read = s->is_reading && s->next.window == window;
    finish_reading(s);
    s->next.window = window;
    if (!was_read)
        read_next_window(s);
    if (s->next.error)
        return row_file_cannot_read(&s->file, s->next.error);
    float *spare = s->current.values;
    s->current = s->next;
    s->values = s->current.values;
    s->next = (shard_window){window + 1, .values = spare};
    s->is_reading = pthread_create(&s->reader, NULL, read_next_window, s) == 0;
    return STATUS_OK;
}

status shard_prepare(shard *s, size_t step, size_t *end)
{
    if (s->residence != SHARD_BY_WINDOW)
        return STATUS_OK;
    size_t window = batch_order_window(&s->file.order, step);
    *end = size_min(*end, batch_order_window_steps(&s->file.order, window).end);
    return window == s->current.window ? STATUS_OK : move_to_window(s, window);
}

const float *shard_fetch(shard *s, size_t stratum, size_t row)
{
    float *values = s->values + (stratum - s->file.order.strata.begin) * fetched_stride(&s->layout);
    if (!row_file_read_row(&s->file, stratum, row, values))
        s->error = errno;
    return values;
}

status shard_check(const shard *s)
{
    return s->error ? row_file_cannot_read(&s->file, s->error) : STATUS_OK;
}

status shard_copy_row(const shard *s, size_t row, float *values)
{
    if (s->residence == SHARD_RESIDENT)
        memcpy(values, s->values + row * s->layout.stride, s->layout.stride * sizeof *values);
    else if (!row_file_read_row(&s->file, batch_order_stratum_of(&s->file.order, row), row, values))
        return row_file_cannot_read(&s->file, errno);
    return STATUS_OK;
}

void shard_admit_all(shard *s)
{
    s->layout.weight = s->layout.stride - 1;
}

void shard_free(shard *s)
{
    finish_reading(s);
    row_file_free(&s->file);
    pool_free(&s->memory);
}
