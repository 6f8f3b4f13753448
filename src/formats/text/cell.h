/* What the text of one cell stands for. */
#pragma once

#include "base/memory.h"
#include "base/names.h"
#include "base/span.h"
#include "formats/text/options.h"

/* How a column writes numbers and dates. Zeroed, it has points and an unknown order. */
typedef struct {
    bool decimal_comma;
    bool comma_is_known; /* 1,234 has one reading */
    bool point_in_doubt; /* 1.234 has two */
    date_order order;
    int first_year; /* that two digits stand for, or 0 if it is unknown */
} notation;

static inline char notation_decimal(notation n)
{
    return n.decimal_comma ? ',' : '.';
}

/* What --missing adds to the usual spellings, and what --not-missing takes from them. */
typedef struct {
    const names *texts, *real;
    double *values; /* those that are numbers */
    size_t value_count;
} missing_marks;

status missing_marks_make(pool *p, const names *texts, const names *real, missing_marks *marks);

/* Turns the marked values among `count` into NaN. `is_float` says that they were stored so. */
void missing_marks_apply(const missing_marks *marks, bool is_float, double *values, size_t count);

typedef enum {
    CELL_MISSING,
    CELL_NUMBER, /* which may be infinite */
    CELL_DATE,
    CELL_WORD,
    CELL_AMBIGUOUS, /* a number or a date with two readings */
    CELL_KINDS
} cell_kind;

/* These take trimmed text. */
bool cell_is_missing(span text, notation n, const missing_marks *marks);

/* `value` is NaN for what is neither a number nor a date. */
cell_kind cell_read(span text, notation n, const missing_marks *marks, double *value);

/* Whether it is digits that start with a needless zero, such as 007. */
bool cell_is_padded(span text);

/* 1 for true or yes, 0 for false or no, in any letter case; otherwise NaN. */
double cell_read_boolean(span text);

/* Refuses a cell that is infinite or ambiguous, or that is not the `expected` thing, such as
 * "a number". `place` says where it is. */
status cell_refuse(const char *place, span text, notation n, const char *expected);
