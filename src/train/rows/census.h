/* What values a source's labelled rows hold, as they are in the file: the ordinary ones, those that
 * look like markers of missing values, and those that a model cannot use. */
#pragma once

#include "base/number.h"
#include "cluster/communicator.h"
#include "data/row_source.h"

/* Arrays have an entry for each raw input, and then each raw target. Zeroed, it is empty. */
typedef struct {
    pool memory;
    const char *name; /* this and the schema are the source's, and valid only while that is */
    const schema *schema;
    size_t width;
    double *least, *greatest;               /* of the values that look like no marker */
    double *least_marker, *greatest_marker; /* of the others, unless they lie among those */
    double *missing, *unknown;              /* how many; unknown is a category that is not listed */
    double rows;
    double blank_rows; /* whose every input is missing or unknown */
} census;

status census_start(census *c, const row_source *source);
void census_add(census *c, const raw_rows *rows, size_t i);

/* Joins what another thread saw of the same source. */
void census_absorb(census *c, const census *other);

/* Collective. Joins what the ranks saw. */
status census_merge(census *c, communicator *ranks);

/* Of values of any kind. Each is infinite if there is none. */
double census_least(const census *c, size_t value);
double census_greatest(const census *c, size_t value);

/* Whether all rows are alike in this value. */
bool census_is_constant(const census *c, size_t value);

/* The column that holds an input or a target. */
const column *census_column(const census *c, size_t value);

/* Whether `real`, or the --not-missing that the source's schema remembers, lists the value. */
bool census_is_real(const census *c, double value, const names *real);

/* A value as the user would give it to --missing or --not-missing. */
number_text census_spell(double value);

/* Refuses a value such as -9999 that lies far from all others, here and in `also`, which may be
 * NULL. Those that are real are let through. */
status census_refuse_markers(const census *c, const census *also, const names *real);

void census_free(census *c);
