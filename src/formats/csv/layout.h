/* How a CSV file is laid out, as its start shows. */
#pragma once

#include "formats/csv/split.h"
#include "formats/table/table.h"

enum { MOST_CSV_COLUMNS = 100000 };

/* A run that ffnn 0.1.0 began keeps the rows that it had, even those that are now in doubt. */
static inline bool csv_keeps_doubtful_rows(const table *t)
{
    return t->request.options->rules == READ_FOR_VERSION_1_RUN;
}

/* Sets the delimiter and the width, and leaves `head` split by them into `piece`. */
status csv_find_delimiter(span head, const data_options *options, csv_syntax *syntax,
                          csv_piece *piece);

/* Adds the table's fields, and gives the piece's first row of data, which may be past its end. */
status csv_find_header(table *t, const table_request *request, const csv_piece *piece, size_t width,
                       size_t *first_row);

/* Sets how each field writes numbers and dates, from the rows of data, and records the style. */
status csv_find_notations(table *t, const data_options *options, const csv_piece *piece,
                          size_t first_row, char delimiter);

/* Refuses a row with the wrong number of cells. */
status csv_refuse_row(const table *t, size_t line, size_t cells, size_t width);

/* Whether a cell is a number or a date, in any notation. */
bool csv_is_value(span text);
