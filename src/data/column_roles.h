/* The part that each of a table's fields plays, as the options and the defaults have it. */
#pragma once

#include "formats/table/table.h"

typedef enum { ROLE_NONE, ROLE_IGNORED, ROLE_INPUT, ROLE_TARGET, ROLE_WEIGHT } role;

typedef struct {
    role role;
    bool is_named; /* by the user, not by a glob or a default */
    bool is_categorical, is_numeric;
    const char *reason; /* why it plays no part */
} field_role;

/* It lives in the table's memory. */
typedef struct {
    field_role *fields; /* one for each of the table's */
    size_t *order;      /* the fields that play a part, in the order in which they were named */
    size_t count;
} column_roles;

/* What a prepared file records stands in for the options that are not given. */
status column_roles_choose(table *t, const data_options *given, bool needs_target, column_roles *c);

/* The one field that --weight names, which may be a glob. */
status column_roles_find_weight(table *t, const char *pattern, size_t *index);

/* Appends a name for each field that the patterns match. `purpose` ends a refusal's first part. */
status column_roles_expand(table *t, const names *patterns, const char *purpose, names *found);

/* The weight that a table has when none is asked for, or NULL. */
const char *column_roles_default_weight(const table *t, const char *only_input);

/* Appends every name that the options mention. */
status column_roles_list_names(const data_options *options, names *mentioned);

/* Whether this is what a column of identifiers tends to be called. */
bool name_suggests_identifier(const char *name);
