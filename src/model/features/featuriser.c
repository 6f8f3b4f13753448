/* From a raw row to the network's inputs. */
#include "model/features/featuriser.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

const double date_periods[DATE_PARTS / 2] = {31556952, 604800, 86400};

/* z / sqrt(1 + (z/3)^2). Holding z first keeps its square finite. */
static inline float soft_clip(float z)
{
    z = z > 1e9F ? 1e9F : z;
    z = z < -1e9F ? -1e9F : z;
    return z / sqrtf(1 + z * z * (1.F / 9));
}

static double soft_clip_slope(double z)
{
    double square = 1 + z * z / 9;
    return 1 / (square * sqrt(square));
}

static inline float hold(const featuriser *f, size_t value, float z)
{
    float low = (float)f->hold_low[value], high = (float)f->hold_high[value];
    z = z < low ? low : z;
    return z > high ? high : z;
}

float featuriser_slot(const featuriser *f, size_t value, double transformed)
{
    float z = (float)((transformed - f->scaling.centre[value]) * f->scaling.factor[value]);
    return f->soft_clip ? soft_clip(z) : f->has_holds ? hold(f, value, z) : z;
}

bool featuriser_is_missing(const featuriser *f, size_t value, double raw)
{
    bool is_missing = isnan(raw);
    for (size_t m = 0; m < f->marker_count; m++)
        is_missing |= raw == f->markers[m * f->value_count + value];
    return is_missing;
}

static bool may_be_missing(const featuriser *f, size_t value)
{
    return (f->may_be_missing ? f->may_be_missing : f->has_missing)[value] != 0;
}

/* Leaves NaN for a value that may be missing, and the fill for one that is unusable. */
static size_t settle_suspects(const featuriser *f, const number_run *r, const double *raw,
                              float *slots)
{
    size_t unusable = 0;
    for (size_t value = r->value, slot = r->slot; slot < r->slot + r->count; value++, slot++) {
        bool is_missing = featuriser_is_missing(f, value, raw[value]);
        if (is_missing && f->has_missing[value] != 0) {
            slots[slot] = NAN;
        } else if (is_missing || isinf(raw[value]) || !isfinite(slots[slot])) {
            slots[slot] = f->slot_fill[slot];
            unusable += !is_missing || !may_be_missing(f, value);
        }
    }
    return unusable;
}

static bool are_finite(const float *z, size_t count)
{
    int suspect = 0;
    for (size_t i = 0; i < count; i++)
        suspect |= !(fabsf(z[i]) < INFINITY);
    return !suspect;
}

static void soft_clip_all(float *z, size_t count)
{
    for (size_t i = 0; i < count; i++)
        z[i] = soft_clip(z[i]);
}

static size_t encode_numbers(const featuriser *f, const number_run *r, const double *raw,
                             float *slots)
{
    float *z = slots + r->slot;
    scaling_apply(&f->scaling, r->value, r->count, raw, z);
    int suspect = !are_finite(z, r->count);
    for (size_t m = 0; m < f->marker_count; m++)
        for (size_t value = r->value; value < r->value + r->count; value++)
            suspect |= raw[value] == f->markers[m * f->value_count + value];
    if (f->soft_clip)
        soft_clip_all(z, r->count);
    else if (f->has_holds)
        for (size_t i = 0; i < r->count; i++)
            z[i] = isinf(z[i]) ? z[i] : hold(f, r->value + i, z[i]);
    return suspect ? settle_suspects(f, r, raw, slots) : 0;
}

/* The sine and cosine of a date's angle in each period; nothing for a missing or constant date. */
static void date_parts(const featuriser *f, const encoding *e, const double *raw, float *parts)
{
    bool known = isfinite(raw[e->value]) && f->scaling.spread[e->value] > 0;
    for (size_t i = 0; i < COUNT_OF(date_periods); i++) {
        double turns = raw[e->value] / date_periods[i], angle = 2 * M_PI * (turns - floor(turns));
        parts[2 * i] = known ? (float)sin(angle) : 0;
        parts[2 * i + 1] = known ? (float)cos(angle) : 0;
    }
}

/* MONTH_DAYS * month + day, both from 0; or -1. The Gregorian calendar repeats every 146,097 days,
 * and is counted here from 1 March of the year 0, so that a leap day ends its year. */
static float calendar_code(double seconds)
{
    if (!(fabs(seconds) < 1e15))
        return -1;
    int64_t day = ((int64_t)floor(seconds / 86400) + 719468) % 146097;
    day += day < 0 ? 146097 : 0;
    int64_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
    day -= 365 * year + year / 4 - year / 100;
    int64_t from_march = (5 * day + 2) / 153;
    day -= (153 * from_march + 2) / 5;
    return (float)(MONTH_DAYS * ((from_march + 2) % MONTHS) + day);
}

static size_t encode_categories(const featuriser *f, const encodings *list, const double *raw,
                                float *slots)
{
    size_t unusable = 0;
    for (const encoding *e = list->items; e < list->items + list->count; e++) {
        double level = raw[e->value];
        bool listed = level >= 0 && level < (double)e->levels && level == floor(level);
        slots[e->slot] = (float)(listed         ? f->level_codes[e->table + (size_t)level]
                                 : isnan(level) ? f->missing_code[e->value]
                                                : f->other_code[e->value]);
        unusable += isinf(level) || (isnan(level) && !may_be_missing(f, e->value));
    }
    return unusable;
}

static size_t encode_others(const featuriser *f, const double *raw, float *slots)
{
    for (const encoding *e = f->dates.items; e < f->dates.items + f->dates.count; e++)
        date_parts(f, e, raw, slots + e->input);
    for (const encoding *e = f->calendars.items; e < f->calendars.items + f->calendars.count; e++)
        slots[e->slot] = calendar_code(raw[e->value]);
    return encode_categories(f, &f->categories, raw, slots) +
           encode_categories(f, &f->embedded, raw, slots);
}

size_t featuriser_encode(const featuriser *f, const double *raw, float *slots)
{
    size_t unusable = 0;
    for (size_t r = 0; r < f->run_count; r++)
        unusable += encode_numbers(f, &f->runs[r], raw, slots);
    return unusable + encode_others(f, raw, slots);
}

/* A short row fills few vectors, so all the rows are checked and clipped as one, along with
 * whatever lies between their numbers. Returns false if any of them needs a closer look. */
static bool encode_plain_numbers(const featuriser *f, const double *raw, size_t rows, float *slots,
                                 size_t stride)
{
    if (rows == 1 || f->marker_count || f->indicators.count || (f->has_holds && !f->soft_clip))
        return false;
    memset(slots, 0, rows * stride * sizeof *slots);
    for (const number_run *r = f->runs; r < f->runs + f->run_count; r++)
        for (size_t row = 0; row < rows; row++)
            scaling_apply(&f->scaling, r->value, r->count, raw + row * f->value_count,
                          slots + row * stride + r->slot);
    if (!are_finite(slots, rows * stride))
        return false;
    if (f->soft_clip)
        soft_clip_all(slots, rows * stride);
    return true;
}

void featuriser_encode_rows(const featuriser *f, const double *raw, size_t rows, float *slots,
                            size_t stride, uint32_t *unusable)
{
    bool has_numbers = encode_plain_numbers(f, raw, rows, slots, stride);
    if (has_numbers && !f->dates.count && f->slot_count == f->dense_count)
        return;
    for (size_t row = 0; row < rows; row++, raw += f->value_count, slots += stride) {
        size_t found = (has_numbers ? encode_others : featuriser_encode)(f, raw, slots);
        unusable[row] = (uint32_t)size_max(unusable[row], found);
    }
}

static void expand_codes(const featuriser *f, const float *restrict slots, const float *table,
                         float *restrict inputs)
{
    size_t first = f->calendars.count    ? f->calendars.items->input
                   : f->categories.count ? f->categories.items->input
                                         : f->embedded.items->input;
    memset(inputs + first, 0, (f->input_count - first) * sizeof *inputs);
    for (const encoding *e = f->calendars.items; e < f->calendars.items + f->calendars.count; e++)
        if (slots[e->slot] >= 0) {
            inputs[e->input + (size_t)slots[e->slot] / MONTH_DAYS] = 1;
            inputs[e->input + MONTHS + (size_t)slots[e->slot] % MONTH_DAYS] = 1;
        }
    for (const encoding *e = f->categories.items; e < f->categories.items + f->categories.count;
         e++)
        if (slots[e->slot] >= 0 && e->count)
            inputs[e->input + (size_t)slots[e->slot]] = 1;
    for (const encoding *e = f->embedded.items; e < f->embedded.items + f->embedded.count; e++)
        if (slots[e->slot] >= 0)
            memcpy(inputs + e->input,
                   table + (e->first_row + (size_t)slots[e->slot]) * EMBEDDING_WIDTH,
                   EMBEDDING_WIDTH * sizeof *inputs);
}

void featuriser_expand(const featuriser *f, const kernels *k, const float *restrict slots,
                       const float *table, float *restrict inputs)
{
    for (size_t i = 0; i < f->dense_count; i++) {
        float fill = f->slot_fill[i];
        inputs[i] = isnan(slots[i]) ? fill : slots[i];
    }
    for (size_t i = 0; i < f->indicators.count; i++)
        inputs[f->dense_count + i] = isnan(slots[f->indicators.items[i].slot]) ? 1 : 0;
    if (f->binned.count)
        k->expand_bins(inputs + f->binned.items->input, inputs, &f->bins);
    if (f->slot_count > f->dense_count)
        expand_codes(f, slots, table, inputs);
}

static bool bin_rises_at(const featuriser *f, const encoding *e, size_t bin, float x)
{
    const float *start = f->bins.start + e->table + bin;
    return (x >= start[0] || (f->bins_continue && bin == 0)) &&
           (x < start[1] || (f->bins_continue && bin + 1 == e->count));
}

/* The gradient by each number's slot, which the bins add to. */
static void differentiate_slots(const featuriser *f, const float *slots, const float *by_input,
                                double *by_raw)
{
    memset(by_raw, 0, f->value_count * sizeof *by_raw);
    for (const number_run *r = f->runs; r < f->runs + f->run_count; r++)
        for (size_t i = 0; i < r->count; i++)
            by_raw[r->value + i] = by_input[r->slot + i];
    for (const encoding *e = f->binned.items; e < f->binned.items + f->binned.count; e++)
        for (size_t b = 0; b < e->count; b++)
            if (bin_rises_at(f, e, b, slots[e->slot]))
                by_raw[e->value] += (double)by_input[e->input + b] * f->bins.factor[e->table + b];
}

void featuriser_differentiate(const featuriser *f, const double *raw, const float *slots,
                              const float *by_input, double *by_raw)
{
    differentiate_slots(f, slots, by_input, by_raw);
    for (const number_run *r = f->runs; r < f->runs + f->run_count; r++)
        for (size_t value = r->value; value < r->value + r->count; value++) {
            float z = 0;
            scaling_apply(&f->scaling, value, 1, raw, &z);
            double slope = scaling_slope(&f->scaling, value, raw[value]) *
                           (f->soft_clip ? soft_clip_slope(z) : 1);
            bool is_flat = isnan(z) || featuriser_is_missing(f, value, raw[value]) ||
                           (f->has_holds && hold(f, value, z) != z);
            by_raw[value] = is_flat ? 0 : by_raw[value] * slope;
        }
    for (const encoding *e = f->dates.items; e < f->dates.items + f->dates.count; e++)
        for (size_t i = 0; i < COUNT_OF(date_periods); i++) {
            size_t sine = e->input + 2 * i, cosine = sine + 1;
            by_raw[e->value] += 2 * M_PI / date_periods[i] *
                                (by_input[sine] * slots[cosine] - by_input[cosine] * slots[sine]);
        }
}
