/* The options that every program which reads data shares. */
#include "formats/text/options.h"

#define FIELD(field) .offset = offsetof(data_options, field)

const option data_column_options[] = {
    {"target", "NAME,..",
     "The columns to predict. A NAME is a CSV column, an HDF5 dataset or a field of one, and may "
     "be a glob such as 'flux_*'. Default: an HDF5 file's y.",
     OPTION_LIST, FIELD(target)},
    {"features", "NAME,..",
     "The input columns. Default: an HDF5 file's x, or else every other column but identifiers "
     "and free text.",
     OPTION_LIST, FIELD(features)},
    {"ignore", "NAME,..", "Columns to leave out.", OPTION_LIST, FIELD(ignore)},
    {"categorical", "NAME,..", "Columns whose values are categories, however they look.",
     OPTION_LIST, FIELD(categorical)},
    {"numeric", "NAME,..", "Columns whose digits are numbers, even with leading zeros.",
     OPTION_LIST, FIELD(numeric)},
    {"weight", "NAME", "The column of row weights.", OPTION_TEXT, FIELD(weight)},
    {0},
};

const char *const date_order_names[] = {"auto", "dmy", "mdy", NULL};

const option data_format_options[] = {
    {"missing", "VALUE,..",
     "Values that mean missing, such as -999, besides empty cells, NA, NaN, N/A, null and ?.",
     OPTION_LIST, FIELD(missing)},
    {"not-missing", "VALUE,..",
     "Values that are real, such as a class named NA or a number that looks like a marker.",
     OPTION_LIST, FIELD(not_missing)},
    {"transpose", NULL,
     "The last axis of each HDF5 array counts the samples, as Julia and Fortran write them.",
     OPTION_FLAG, FIELD(transpose)},
    {"row-dims", "DIM,..",
     "The netCDF dimensions whose every combination is a row, such as time,lat,lon. Default: as in "
     "training, or else the target's first.",
     OPTION_LIST, FIELD(row_dims)},
    {"delimiter", "C", "What separates cells: a character, tab or space. Default: detected.",
     OPTION_TEXT, FIELD(delimiter)},
    {"decimal", "C", "The decimal mark, a point or a comma. Default: detected.", OPTION_TEXT,
     FIELD(decimal)},
    {"date-order", NULL, "Whether 03/04/2024 starts with the day or the month.", OPTION_CHOICE,
     FIELD(date_order), .choices = date_order_names},
    {"first-year", "YEAR", "The earliest year that two digits stand for, such as 1930.",
     OPTION_COUNT, FIELD(first_year), .low = 1000, .high = 9900},
    {"encoding", "NAME", "The text's encoding, such as latin1, cp1252 or UTF-16. Default: UTF-8.",
     OPTION_TEXT, FIELD(encoding)},
    {"header", NULL, "The first row names the columns, even if it holds numbers.", OPTION_FLAG,
     FIELD(header)},
    {"no-header", NULL, "The first row is data, and the columns are named 1, 2, ...", OPTION_FLAG,
     FIELD(no_header)},
    {"labels", "FILE", "The IDX file of labels that goes with IDX images.", OPTION_TEXT,
     FIELD(labels), .names_files = true},
    {0},
};

static const option_group groups[] = {{"Columns", data_column_options, .offset = 0},
                                      {"Reading", data_format_options, .offset = 0},
                                      {0}};

status data_options_copy(data_options *to, const data_options *from)
{
    *to = *from;
    return options_detach(groups, to, from);
}

void data_options_free(data_options *options)
{
    options_free(groups, options);
}
