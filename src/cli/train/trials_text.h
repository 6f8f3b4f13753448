/* The outcome of the trials, for people. */
#pragma once

#include <jansson.h>

/* `table` is that of trials_settle. */
void trials_print(json_t *table);
