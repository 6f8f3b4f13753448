/* Which of a table's fields give each wanted column. */
#pragma once

#include "formats/table/layout.h"
#include "model/features/schema.h"

/* A field, and the place of its values in a raw row. */
typedef struct {
    size_t field, offset;
    size_t column;         /* among those wanted */
    conversion_rule units; /* from the field's to the column's */
} field_link;

/* It lives in the table's memory. */
typedef struct {
    const columns *wanted;
    field_link *links;
    size_t count;
} binding;

/* Finds the columns by name, a block also as name[0], name[1], ..., and puts the fields in use.
 * One name in `renamed` stands for the only wanted column. `purpose` ends a refusal's first part.
 */
status binding_by_name(table *t, const columns *wanted, const names *renamed, const char *purpose,
                       binding *b);

/* Takes the columns' values from consecutive fields. */
status binding_by_position(table *t, const columns *wanted, size_t first_field, binding *b);

/* Drops the links that give none of these values of a row. */
void binding_narrow(binding *b, table *t, range values);

/* Takes decoded rows, [count][b->wanted->width], into the columns' units. */
void binding_convert(const binding *b, const table *t, double *rows);
