/* Identifiers that repeat, such as a patient's: their rows must fall on one side of a split. */
#pragma once

#include "train/rows/glimpse.h"

typedef struct {
    const char *name;
    series values;
    enum {
        GROUPS_OF_NUMBER,   /* an input */
        GROUPS_OF_CATEGORY, /* an input */
        GROUPS_OF_CHOSEN,   /* an input that the user made a category, to learn its effect */
        GROUPS_OF_UNUSED    /* an identifier that is no input */
    } kind;
} group_candidate;

/* `*strength` is 0 if the column makes no groups, and greater the better it suits. */
status groups_judge(const glimpse *g, const group_candidate *c, size_t *strength);
