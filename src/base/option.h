/* Options, declared in tables. Parsing, --help, JSON settings and the resume check read them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/names.h"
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
    status (*parse)(const char *text, void *field);
    void (*format)(const void *field, char text[OPTION_TEXT_SIZE]);
    char letter;     /* a short form, or 0 */
    bool may_change; /* --resume may give a training setting a new value */
} option;

/* A table, and where its struct lies within a program's struct of values. */
typedef struct {
    const char *title; /* NULL ends a list of groups */
    const option *options;
    size_t offset;
} option_group;

static inline void *option_field(const option_group *g, const option *o, const void *values)
{
    return (char *)values + g->offset + o->offset;
}

/* Sets the field from text. A refusal names the option and says what it takes. */
status option_parse(const option *o, const char *text, void *field);

/* Finds an option by its whole name, or refuses with a "did you mean". */
status option_find(const option_group *groups, const char *name, const option_group **group,
                   const option **found);

/* Frees a text or a list, and leaves it unset. */
void option_clear(const option *o, void *field);
void options_free(const option_group *groups, void *values);

/* Whether all of `text` is one finite number. */
bool option_read_number(const char *text, double *value);

/* The shortest text that reads back as `value`. */
typedef struct {
    char text[32];
} number_text;
number_text number_describe(double value);
