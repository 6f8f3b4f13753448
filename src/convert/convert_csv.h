/* Converting CSV files: by one process, or by a team that divides them (csv_team.c). */
#pragma once

#include "convert/convert.h"
#include "convert/csv_column.h"
#include "convert/spool.h"
#include "data/text_share.h"

/* Zeroed but for its job, it is ready. */
typedef struct {
    const conversion *job;
    names column_names;
    csv_column *columns;
    prepared_column *stored;
    missing_marks marks;
    text_style style; /* of the first file, less what another contradicts */
    size_t passes;    /* that are over */
    bool must_restart;

    text_share share; /* of the files, if it `is_divided` */
    spool *spool;     /* that takes the rows of such a share, in place of the writer */

    table *table;
    size_t *fields;    /* each column's, in that table */
    size_t totals;     /* its rows that start with a word such as "Total" */
    size_t last_total; /* the line of the row last read, if that is the first of them; else 0 */
    table_writer *writer;
    size_t matrix, rows;

    size_t capacity; /* rows in a batch */
    double *values;  /* [capacity][columns] */
    pool memory;
} converter;

/* Finds the columns and the storage that the first rows suggest. Without it, the first pass does.
 */
status converter_guess(converter *c);

/* Reads the files, or the share of them, unless a column shows that it `must_restart`. */
status converter_pass(converter *c);

/* Once the columns know all the rows. It too may find that it `must_restart`. */
status converter_conclude(converter *c);

/* Writes all but the rows. */
status converter_describe(converter *c);

/* Forgets the rows of a pass, and keeps the columns' storage. */
void converter_discard(converter *c);
void converter_free(converter *c);

status convert_csv(const conversion *job);

/* Collective. Writes nothing, and leaves `*is_done` false, unless the files can be divided and
 * have no fault. */
status convert_csv_together(const conversion *job, const scan_team *team, bool *is_done);
