/* Options, declared in tables. Parsing, --help, JSON settings and the resume check read them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/names.h"
#include "base/number.h"
#include "base/status.h"

/* Each type, with the C type of its field. */
typedef enum {
    OPTION_FLAG,   /* bool; takes no value on the command line */
    OPTION_SWITCH, /* bool; on or off */
    OPTION_COUNT,  /* size_t, within [low, high] */
    OPTION_REAL,   /* double, within [low, high] */
    OPTION_CHOICE, /* an enum: the index into `choices` */
    OPTION_TEXT,   /* char *, owned; NULL when unset */
    OPTION_LIST,   /* names; split at commas (\, is a comma), and repeats add up */
    OPTION_CUSTOM  /* plain data that `parse` and `format` understand */
} option_type;

enum { OPTION_TEXT_SIZE = 1024 };

typedef struct {
    const char *name;  /* without the dashes; NULL ends a table */
    const char *value; /* what --help calls the value; choices speak for themselves */
    const char *help;
    option_type type;
    size_t offset; /* of the field, in the struct that the table describes */
    double low, high;
    const char *const *choices; /* ends with NULL */
    unsigned offered;           /* a bit for each choice that the option takes; 0 for all */
    status (*parse)(const char *text, void *field);
    void (*format)(const void *field, char text[OPTION_TEXT_SIZE]);
    char letter; /* a short form, or 0 */

    bool is_uncut; /* a list's values are not cut at commas, and may start with dashes */

    /* Traits of a training setting. */
    bool may_be_tried; /* --try may vary it */
    bool may_change;   /* --resume may give it a new value */
    bool names_files;  /* that are read: its paths are made absolute, and protected */
    bool takes_many;   /* a list of files, which the words after its value add to */
    bool is_per_rank;  /* ranks may be given different values */
    bool is_capped;    /* the run may store another value than was given, such as a smaller batch */
    bool may_be_number; /* a custom value of digits alone is a number in JSON */
} option;

/* A table, and where its struct lies within a program's struct of values. */
typedef struct {
    const char *title; /* NULL ends a list of groups */
    const option *options;
    size_t offset;
    bool is_stored; /* its options shape a training run's result, and are kept with it */
} option_group;

static inline void *option_field(const option_group *g, const option *o, const void *values)
{
    return (char *)values + g->offset + o->offset;
}

static inline bool option_offers(const option *o, int choice)
{
    return !o->offered || (o->offered >> choice & 1);
}

/* Sets the field from text. A refusal names the option and says what it takes. */
status option_parse(const option *o, const char *text, void *field);

/* Finds an option by its whole name, or refuses with a "did you mean". */
status option_find(const option_group *groups, const char *name, const option_group **group,
                   const option **found);

/* Frees a text or a list, and zeroes any field but a custom one. */
void option_clear(const option *o, void *field);
void options_free(const option_group *groups, void *values);

/* After a struct of values was copied by assignment: gives the copy texts and lists of its own.
 * It needs freeing whatever happens. */
status options_detach(const option_group *groups, void *copy, const void *original);
