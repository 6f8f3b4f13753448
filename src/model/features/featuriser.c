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

float featuriser_slot(const featuriser *f, size_t value, double transformed)
{
    float z = (float)((transformed - f->scaling.centre[value]) * f->scaling.factor[value]);
    return f->soft_clip ? soft_clip(z) : z;
}

static size_t impute_unusable(const featuriser *f, const number_run *r, const double *raw,
                              float *slots)
{
    size_t unusable = 0;
    for (size_t value = r->value, slot = r->slot; slot < r->slot + r->count; value++, slot++)
        if (isnan(raw[value]) ? f->has_missing[value] == 0
                              : isinf(raw[value]) || !isfinite(slots[slot])) {
            slots[slot] = f->slot_fill[slot];
            unusable++;
        }
    return unusable;
}

static size_t encode_numbers(const featuriser *f, const number_run *r, const double *raw,
                             float *slots)
{
    float *z = slots + r->slot;
    scaling_apply(&f->scaling, r->value, r->count, raw, z);
    int suspect = 0;
    for (size_t i = 0; i < r->count; i++)
        suspect |= !(fabsf(z[i]) < INFINITY);
    if (f->soft_clip)
        for (size_t i = 0; i < r->count; i++)
            z[i] = soft_clip(z[i]);
    return suspect ? impute_unusable(f, r, raw, slots) : 0;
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

size_t featuriser_encode(const featuriser *f, const double *raw, float *slots)
{
    size_t unusable = 0;
    for (size_t r = 0; r < f->run_count; r++)
        unusable += encode_numbers(f, &f->runs[r], raw, slots);
    for (const encoding *e = f->dates.items; e < f->dates.items + f->dates.count; e++)
        date_parts(f, e, raw, slots + e->input);
    for (size_t c = 0; c < f->categories.count; c++) {
        const encoding *e = &f->categories.items[c];
        double level = raw[e->value];
        bool listed = level >= 0 && level < (double)f->level_counts[c] && level == floor(level);
        slots[e->slot] = (float)(listed         ? f->level_codes[e->table + (size_t)level]
                                 : isnan(level) ? f->missing_code[e->value]
                                                : f->other_code[e->value]);
        unusable += isinf(level) || (isnan(level) && f->has_missing[e->value] == 0);
    }
    return unusable;
}

void featuriser_expand(const featuriser *f, const float *restrict slots, float *restrict inputs)
{
    for (size_t i = 0; i < f->dense_count; i++) {
        float fill = f->slot_fill[i];
        inputs[i] = isnan(slots[i]) ? fill : slots[i];
    }
    for (size_t i = 0; i < f->indicators.count; i++)
        inputs[f->dense_count + i] = isnan(slots[f->indicators.items[i].slot]) ? 1 : 0;
    /* Each bin rises from -1/2 to 1/2 as the value crosses it. */
    for (const encoding *e = f->binned.items; e < f->binned.items + f->binned.count; e++) {
        const float *start = f->bin_start + e->table, *factor = f->bin_factor + e->table;
        float x = inputs[e->slot], *bins = inputs + e->input;
        for (size_t b = 0; b < e->count; b++) {
            float rise = (x - start[b]) * factor[b];
            rise = rise > 0 ? rise : 0;
            bins[b] = (rise < 1 ? rise : 1) - 0.5F;
        }
    }
    if (f->categories.count == 0)
        return;
    size_t first = f->categories.items[0].input;
    memset(inputs + first, 0, (f->input_count - first) * sizeof *inputs);
    for (const encoding *e = f->categories.items; e < f->categories.items + f->categories.count;
         e++)
        if (slots[e->slot] >= 0 && e->count)
            inputs[e->input + (size_t)slots[e->slot]] = 1;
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
            if (slots[e->slot] >= f->bin_start[e->table + b] &&
                slots[e->slot] < f->bin_start[e->table + b + 1])
                by_raw[e->value] += (double)by_input[e->input + b] * f->bin_factor[e->table + b];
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
            by_raw[value] = isnan(z) ? 0 : by_raw[value] * slope;
        }
    for (const encoding *e = f->dates.items; e < f->dates.items + f->dates.count; e++)
        for (size_t i = 0; i < COUNT_OF(date_periods); i++) {
            size_t sine = e->input + 2 * i, cosine = sine + 1;
            by_raw[e->value] += 2 * M_PI / date_periods[i] *
                                (by_input[sine] * slots[cosine] - by_input[cosine] * slots[sine]);
        }
}
