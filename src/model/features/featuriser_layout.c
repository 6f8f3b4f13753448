/* Where a featuriser puts each value among the slots and the inputs, and its stored form. */
#include "model/features/featuriser.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "model/features/markers.h"

status featuriser_allocate(featuriser *f, pool *memory, const columns *inputs)
{
    f->value_count = inputs->width;
    f->level_count = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++)
        f->level_count += c->kind == COLUMN_CATEGORY ? c->levels.count : 0;
    TRY(scaling_allocate(&f->scaling, memory, f->value_count));
    double **arrays[] = {&f->fill,         &f->has_missing, &f->bin_count, &f->other_code,
                         &f->missing_code, &f->hold_low,    &f->hold_high, &f->has_calendar,
                         &f->is_embedded,  &f->least,       &f->greatest};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        TRY(ALLOCATE(memory, *arrays[i], f->value_count));
    for (size_t v = 0; v < f->value_count; v++)
        f->hold_low[v] = -(f->hold_high[v] = FLT_MAX);
    return ALLOCATE(memory, f->level_codes, f->level_count);
}

static size_t count_knots(const featuriser *f)
{
    size_t count = 0;
    for (size_t v = 0; v < f->value_count; v++)
        count += f->bin_count[v] > 0 ? (size_t)f->bin_count[v] + 1 : 0;
    return count;
}

static void list_number(featuriser *f, const column *c, size_t value, size_t *knot)
{
    size_t slot = f->dense_count++, bins = (size_t)f->bin_count[value];
    number_run *last = &f->runs[f->run_count ? f->run_count - 1 : 0];
    if (f->run_count && last->value + last->count == value)
        last->count++;
    else
        f->runs[f->run_count++] = (number_run){value, slot, 1};
    f->slot_fill[slot] = (float)f->fill[value];
    if (c->kind == COLUMN_DATE)
        f->dates.items[f->dates.count++] = (encoding){value, slot, .count = DATE_PARTS};
    if (f->has_calendar[value] != 0)
        f->calendars.items[f->calendars.count++] = (encoding){value, .count = MONTHS + MONTH_DAYS};
    if (f->has_missing[value] != 0)
        f->indicators.items[f->indicators.count++] = (encoding){value, slot, .count = 1};
    if (bins) {
        f->binned.items[f->binned.count++] = (encoding){value, slot, .count = bins, .table = *knot};
        *knot += bins + 1;
    }
}

static void list_category(featuriser *f, const column *c, size_t value, size_t *level)
{
    double last = fmax(f->other_code[value], f->missing_code[value]);
    for (size_t i = 0; i < c->levels.count; i++)
        last = fmax(last, f->level_codes[*level + i]);
    encoding e = {value, .count = (size_t)(last + 1), .table = *level, .levels = c->levels.count};
    encodings *list = f->is_embedded[value] != 0 ? &f->embedded : &f->categories;
    if (list == &f->embedded) {
        e.first_row = f->table_rows;
        f->table_rows += size_max(e.count, 1);
        e.count = EMBEDDING_WIDTH;
    }
    list->items[list->count++] = e;
    *level += c->levels.count;
}

static void place_inputs(featuriser *f, const encodings *list)
{
    for (encoding *e = list->items; e < list->items + list->count; e++) {
        e->input = f->input_count;
        f->input_count += e->count;
    }
}

static void place_codes(featuriser *f, const encodings *list)
{
    for (encoding *e = list->items; e < list->items + list->count; e++)
        e->slot = f->slot_count++;
}

static status prepare_bins(featuriser *f, pool *memory, size_t knots)
{
    binning *b = &f->bins;
    *b = (binning){.count = f->binned.count, .continues = f->bins_continue};
    TRY(ALLOCATE(memory, b->numbers, b->count));
    TRY(ALLOCATE(memory, b->start, knots + PADDING));
    TRY(ALLOCATE(memory, b->factor, knots + PADDING));
    for (size_t i = 0; i < b->count; i++)
        b->numbers[i] =
            (binned_number){(uint32_t)f->binned.items[i].slot, (uint32_t)f->binned.items[i].count};
    for (size_t k = 0; k < knots; k++) {
        b->start[k] = (float)f->knots[k];
        if (k + 1 < knots && f->knots[k + 1] > f->knots[k])
            b->factor[k] = (float)(1 / (f->knots[k + 1] - f->knots[k]));
    }
    return STATUS_OK;
}

status featuriser_prepare(featuriser *f, pool *memory, const schema *s)
{
    const columns *inputs = &s->inputs;
    encodings *lists[] = {&f->dates,     &f->indicators, &f->binned,
                          &f->calendars, &f->categories, &f->embedded};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TRY(ALLOCATE(memory, lists[i]->items, f->value_count));
    TRY(ALLOCATE(memory, f->runs, inputs->count));
    TRY(ALLOCATE(memory, f->slot_fill, f->value_count * (1 + DATE_PARTS)));
    size_t value = 0, knot = 0, level = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++)
        for (size_t i = 0; i < c->width; i++, value++)
            if (c->kind == COLUMN_CATEGORY)
                list_category(f, c, value, &level);
            else
                list_number(f, c, value, &knot);

    f->input_count = f->dense_count;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        place_inputs(f, lists[i]);
    f->slot_count = f->dense_count += f->dates.count * DATE_PARTS;
    place_codes(f, &f->calendars);
    place_codes(f, &f->categories);
    place_codes(f, &f->embedded);
    f->expands = f->input_count > f->dense_count || f->categories.count > 0;
    scaling_prepare(&f->scaling);
    TRY(markers_prepare(f, memory, s));
    return prepare_bins(f, memory, knot);
}

/* A date's cyclic parts have the same place among the slots as among the inputs. */
static range listed_slots(const featuriser *f, const encodings *list, range values)
{
    range slots = {0, 0};
    for (const encoding *e = list->items; e < list->items + list->count; e++)
        if (e->value >= values.begin && e->value < values.end) {
            range own = list == &f->dates ? (range){e->input, e->input + DATE_PARTS}
                                          : (range){e->slot, e->slot + 1};
            slots = (range){slots.end ? slots.begin : own.begin, own.end};
        }
    return slots;
}

size_t featuriser_slots_of(const featuriser *f, range values, range slots[MOST_SLOT_RUNS])
{
    const encodings *lists[] = {&f->dates, &f->calendars, &f->categories, &f->embedded};
    size_t count = 0;
    for (const number_run *r = f->runs; r < f->runs + f->run_count; r++)
        if (values.begin >= r->value && values.begin < r->value + r->count) {
            size_t first = r->slot + values.begin - r->value;
            slots[count++] = (range){first, first + range_length(values)};
        }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        range listed = listed_slots(f, lists[i], values);
        if (listed.end)
            slots[count++] = listed;
    }
    return count;
}

static status exchange_whole(archive *a, const char *name, double *values, size_t count, double low,
                             double high)
{
    TRY(archive_doubles(a, name, values, count));
    for (size_t i = 0; i < count; i++)
        if (values[i] < low || values[i] > high || values[i] != floor(values[i]))
            return archive_damaged(a, "%s has an impossible value", name);
    return STATUS_OK;
}

static status exchange_optional(featuriser *f, archive *a, pool *memory)
{
    size_t count = f->value_count;
    if (f->has_holds) {
        TRY(archive_doubles(a, "/features/hold_low", f->hold_low, count));
        TRY(archive_doubles(a, "/features/hold_high", f->hold_high, count));
    }
    if (f->has_ranges) {
        TRY(archive_doubles(a, "/features/least", f->least, count));
        TRY(archive_doubles(a, "/features/greatest", f->greatest, count));
    }
    if (f->has_calendars)
        TRY(exchange_whole(a, "/features/has_calendar", f->has_calendar, count, 0, 1));
    if (f->has_embeddings)
        TRY(exchange_whole(a, "/features/is_embedded", f->is_embedded, count, 0, 1));
    return f->has_fill_values ? markers_exchange(f, a, memory) : STATUS_OK;
}

status featuriser_exchange(featuriser *f, archive *a, pool *memory, const schema *s)
{
    const columns *inputs = &s->inputs;
    bool reading = !archive_is_writing(a);
    size_t count = inputs->width;
    if (reading)
        TRY(featuriser_allocate(f, memory, inputs));
    TRY(scaling_exchange(&f->scaling, a, "/features"));
    TRY(archive_doubles(a, "/features/fill", f->fill, count));
    TRY(exchange_whole(a, "/features/has_missing", f->has_missing, count, 0, 1));
    TRY(exchange_whole(a, "/features/bin_count", f->bin_count, count, 0, MOST_BINS));
    TRY(exchange_whole(a, "/features/level_codes", f->level_codes, f->level_count, -1,
                       MOST_INPUTS));
    TRY(exchange_whole(a, "/features/other_code", f->other_code, count, -1, MOST_INPUTS));
    TRY(exchange_whole(a, "/features/missing_code", f->missing_code, count, -1, MOST_INPUTS));
    size_t knots = count_knots(f);
    TRY(archive_check_room(a, (double)knots));
    if (reading)
        TRY(ALLOCATE(memory, f->knots, knots));
    TRY(archive_doubles(a, "/features/knots", f->knots, knots));
    TRY(exchange_optional(f, a, memory));
    return reading ? featuriser_prepare(f, memory, s) : STATUS_OK;
}
