/* Options of the form NAME=VALUE, which say something about some of a row's values. */
#pragma once

#include "base/option.h"
#include "model/features/schema.h"

typedef struct {
    char name[OPTION_TEXT_SIZE]; /* empty if the text has no "=" */
    const char *value;           /* within the text */
} assignment;

assignment assignment_read(const char *text);

/* Sets `chosen` for each of the columns' values that the name means, and returns how many those
 * are. A name is a column's, a glob, or one value of a block as in x[3]. */
size_t assignment_choose(const assignment *a, const columns *list, bool *chosen);
