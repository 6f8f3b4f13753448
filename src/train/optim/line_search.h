/* How far to go along a direction: a search for Wolfe's conditions, one probe at a time. */
#pragma once

#include <stdbool.h>

/* The loss, and its derivative along the direction, at some length along it. */
typedef struct {
    double length, loss, slope;
} probe;

/* All its members are finite doubles, and a checkpoint stores them in this order. */
typedef struct {
    probe start, too_short; /* the second begins as the first */
    probe too_long;         /* its length is zero until there is one */
    double length;          /* to probe next */
    double probes;          /* so far */
} line_search;

typedef enum { LINE_GOES_ON, LINE_FOUND, LINE_FAILED } line_outcome;

/* `slope` is negative. */
line_search line_search_begin(double loss, double slope, double length);

/* Takes what was found at `length`, which need not be finite. */
line_outcome line_search_judge(line_search *l, double loss, double slope);
