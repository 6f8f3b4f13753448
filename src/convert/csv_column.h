/* One CSV column on its way into a prepared dataset: how it is stored, and whether that holds. */
#pragma once

#include "data/column_roles.h"
#include "formats/hdf5/prepared.h"
#include "formats/text/levels.h"

typedef enum {
    FAULT_WORD,
    FAULT_NUMBER,
    FAULT_DATE,
    FAULT_VALUE,
    FAULT_CLOCK,
    FAULT_KINDS
} fault_kind;

typedef struct {
    const char *name;
    field_role use;
    storage storage;
    bool needs_levels; /* if it is text, because the user asked for it */
    bool has_serials;  /* digits that a number would not give back, in the first rows */
    bool is_not_codes; /* as a pass that kept its texts has shown */
    notation notation; /* in the first file */

    size_t counts[CELL_KINDS];
    size_t padded, codes;                      /* cells such as 007, and such as QX 17 */
    size_t seasons, ratios;                    /* words such as 2012-13, and such as 30:70 */
    size_t short_clocks;                       /* cells such as 14:30 */
    double longest_short_clock, longest_other; /* in seconds */
    char *faults[FAULT_KINDS]; /* the refusal that the first cell of each kind would deserve */
    level_set levels;
    unsigned char *kind_of_level; /* the cell_kind of each */
    size_t level_capacity;
} csv_column;

/* A field of the table's batch. */
typedef struct {
    table *table;
    size_t index;
    const missing_marks *marks;
} batch_field;

/* For table_writer_append_texts. A field that is NAME_ABSENT is empty. */
span batch_field_text(void *context, size_t row);

/* Chooses the storage that the first batch suggests. */
void csv_column_guess(csv_column *column, batch_field from);

/* Takes in a batch, filling `values`, whose rows are `stride` apart, with numbers or codes. */
status csv_column_add(csv_column *column, batch_field from, double *values, size_t stride);

/* Adds what another process found in other cells, all but the levels. `other` is a copy of its
 * bytes, so its faults are known to exist, and their messages are not. */
status csv_column_absorb(csv_column *column, const csv_column *other);

/* After the last batch: refuses the column, or sets the storage that all its cells call for. */
status csv_column_conclude(csv_column *column);

/* Forgets the cells taken in, so that they can be read again. It also frees all memory. */
void csv_column_reset(csv_column *column);
