/* The dimensions of a netCDF file whose every combination is a row. */
#pragma once

#include "formats/netcdf/file.h"
#include "formats/table/table.h"

typedef struct {
    dimension items[MOST_AXES]; /* the last changes from each row to the next */
    size_t count;
    bool repeats; /* a variable that lacks them all is repeated in each row, and not refused */
} row_dimensions;

/* As --row-dims has them, else as the wanted columns had them in training, else the target's
 * first. Refused if that would be a guess. */
status row_dimensions_choose(const netcdf_file *f, const data_options *options, row_dimensions *r);

/* The rows' own shape. */
box row_dimensions_box(const row_dimensions *r);

/* Names with commas between them, as --row-dims takes them; and with lengths, for people. */
names_text dimensions_spell(const dimension *items, size_t count, bool with_lengths);
