/* What values a source's rows hold. */
#include "train/rows/census.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"

/* With fewer rows, a value that is far from the rest is no surprise. */
enum { FEWEST_ROWS = 20 };

/* From here up, round numbers are used as markers, but sweeps over decades reach them too. */
static const double HUGE_MARKER = 1e9;

/* To the digits that single precision keeps. */
static bool is_about(double value, double exact)
{
    return fabs(value - exact) <= 1e-7 * fabs(exact);
}

static bool looks_like_marker(double value)
{
    static const double known[] = {999.25,     7777,    8888,    9998,
                                   32767,      32768,   65535,   2147483647,
                                   4294967295, FLT_MAX, DBL_MAX, 9.96921e36 /* netCDF's */};
    double size = fabs(value);
    if (size < 99)
        return false;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (is_about(size, known[i]))
            return true;
    double decade = pow(10, round(log10(size)));
    if (decade >= HUGE_MARKER)
        return is_about(size, decade) || is_about(size, 0.99 * decade) ||
               is_about(size, 0.999 * decade) || is_about(size, 0.9999 * decade);
    return size != decade && (is_about(size, decade - 1) || is_about(size, decade - 0.1) ||
                              is_about(size, decade - 0.01) || is_about(size, decade - 0.001));
}

status census_start(census *c, const row_source *source)
{
    const schema *columns = source->schema;
    size_t width = columns->inputs.width + columns->targets.width;
    *c = (census){.name = source->name, .schema = columns, .width = width};
    TRY(ALLOCATE(&c->memory, c->least, 2 * width));
    TRY(ALLOCATE(&c->memory, c->greatest, 2 * width));
    TRY(ALLOCATE(&c->memory, c->missing, 2 * width));
    c->least_marker = c->least + width;
    c->greatest_marker = c->greatest + width;
    c->unknown = c->missing + width;
    for (size_t v = 0; v < 2 * width; v++)
        c->greatest[v] = -(c->least[v] = INFINITY);
    return STATUS_OK;
}

static void widen(census *c, size_t v, double value)
{
    bool is_marker = looks_like_marker(value);
    double *least = is_marker ? c->least_marker : c->least;
    double *greatest = is_marker ? c->greatest_marker : c->greatest;
    least[v] = fmin(least[v], value);
    greatest[v] = fmax(greatest[v], value);
}

/* Returns how many of the values are of no use. Nearly all lie in the range so far, which the first
 * loop finds with no branch. */
static size_t add_values(census *c, const columns *list, size_t first, const double *values)
{
    const double *least = c->least + first, *greatest = c->greatest + first;
    size_t inside = 0, useless = 0;
    for (size_t i = 0; i < list->width; i++)
        inside +=
            (values[i] >= least[i]) & (values[i] <= greatest[i]) & (values[i] != CATEGORY_UNKNOWN);
    if (inside == list->width)
        return 0;
    size_t v = first;
    for (const column *in = list->items; in < list->items + list->count; in++)
        for (size_t end = v + in->width; v < end; v++, values++) {
            bool is_unknown =
                in->kind != COLUMN_NUMBER && in->kind != COLUMN_DATE && *values == CATEGORY_UNKNOWN;
            if (isnan(*values) || is_unknown) {
                (is_unknown ? c->unknown : c->missing)[v]++;
                useless++;
            } else if (*values < c->least[v] || *values > c->greatest[v]) {
                widen(c, v, *values);
            }
        }
    return useless;
}

void census_add(census *c, const raw_rows *rows, size_t i)
{
    const columns *inputs = &c->schema->inputs, *targets = &c->schema->targets;
    c->rows++;
    c->blank_rows += add_values(c, inputs, 0, rows->inputs + i * inputs->width) == inputs->width;
    add_values(c, targets, inputs->width, rows->targets + i * targets->width);
}

void census_absorb(census *c, const census *other)
{
    for (size_t v = 0; v < 2 * c->width; v++) {
        c->least[v] = fmin(c->least[v], other->least[v]);
        c->greatest[v] = fmax(c->greatest[v], other->greatest[v]);
        c->missing[v] += other->missing[v];
    }
    c->rows += other->rows;
    c->blank_rows += other->blank_rows;
}

status census_merge(census *c, communicator *ranks)
{
    TRY(communicator_least(ranks, c->least, 2 * c->width));
    TRY(communicator_greatest(ranks, c->greatest, 2 * c->width));
    TRY(communicator_sum(ranks, c->missing, 2 * c->width));
    TRY(communicator_sum(ranks, &c->rows, 1));
    return communicator_sum(ranks, &c->blank_rows, 1);
}

double census_least(const census *c, size_t value)
{
    return fmin(c->least[value], c->least_marker[value]);
}

double census_greatest(const census *c, size_t value)
{
    return fmax(c->greatest[value], c->greatest_marker[value]);
}

bool census_is_constant(const census *c, size_t value)
{
    double useless = c->missing[value] + c->unknown[value];
    return useless == c->rows ||
           (useless == 0 && census_least(c, value) == census_greatest(c, value));
}

const column *census_column(const census *c, size_t value)
{
    const columns *inputs = &c->schema->inputs;
    return value < inputs->width ? columns_holding(inputs, value)
                                 : columns_holding(&c->schema->targets, value - inputs->width);
}

static bool stands_apart(double marker, double least, double greatest)
{
    double gap = fmax(least - marker, marker - greatest), spread = greatest - least;
    if (!isfinite(marker) || !(spread > 0) || gap < fabs(marker) / 2)
        return false;
    if (marker < 0 && least >= 0) /* the only negative value of an amount */
        return true;
    return gap > (fabs(marker) >= 0.99 * HUGE_MARKER ? 1e4 : 3) * spread;
}

/* Round numbers that lead up from the ordinary values are a sweep over decades. */
static bool ends_a_sweep(double marker, double other, double least, double greatest)
{
    return fabs(other) >= HUGE_MARKER && isfinite(other) && marker / other > 1 &&
           !stands_apart(other, least, greatest);
}

static bool is_listed(double value, const names *list)
{
    double item = 0;
    for (size_t i = 0; i < list->count; i++)
        if (number_parse(list->items[i], &item) && is_about(value, item))
            return true;
    return false;
}

bool census_is_real(const census *c, double value, const names *real)
{
    return is_listed(value, real) || is_listed(value, &c->schema->not_missing);
}

number_text census_spell(double value)
{
    bool is_single = fabs(value) <= FLT_MAX && (double)(float)value == value;
    number_text spelt;
    *number_write_exactly(spelt.text, value, is_single && fabs(value) != 0x1p31) = '\0';
    return spelt;
}

static status refuse_marker(const census *c, size_t v, double marker, double least, double greatest)
{
    number_text spelt = census_spell(marker);
    const char *text = spelt.text;
    return REFUSE("in %s, '%s' has the value %s, and its others lie between %.4g and %.4g: add "
                  "--missing %s if that marks a missing value, or --not-missing %s if it is real",
                  c->name, census_column(c, v)->name, text, least, greatest, text, text);
}

status census_refuse_markers(const census *c, const census *also, const names *real)
{
    for (size_t v = 0; v < c->width && c->rows + (also ? also->rows : 0) >= FEWEST_ROWS; v++) {
        double least = fmin(c->least[v], also ? also->least[v] : INFINITY);
        double greatest = fmax(c->greatest[v], also ? also->greatest[v] : -INFINITY);
        const double markers[] = {c->least_marker[v], c->greatest_marker[v]};
        for (size_t i = 0; i < COUNT_OF(markers); i++) {
            if (!stands_apart(markers[i], least, greatest) || census_is_real(c, markers[i], real) ||
                ends_a_sweep(markers[i], markers[1 - i], least, greatest))
                continue;
            const column *in = census_column(c, v);
            if (in->kind == COLUMN_NUMBER && !in->is_labels && !column_is_image(in))
                return refuse_marker(c, v, markers[i], least, greatest);
        }
    }
    return STATUS_OK;
}

void census_free(census *c)
{
    pool_free(&c->memory);
    *c = (census){0};
}
