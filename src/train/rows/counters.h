/* Row counters, known by their values. */
#pragma once

#include "train/rows/glimpse.h"

typedef enum {
    COUNTER_NONE, /* or a step number, along which the target changes */
    COUNTER_IDLE, /* it counts the rows, and nothing is seen to follow it */
    COUNTER_LEAKS /* the rows were sorted by the target and then numbered */
} counter_verdict;

/* Judges one of the input values, a column of numbers with this name. */
status counter_judge(const glimpse *g, size_t value, const char *name, counter_verdict *verdict);
