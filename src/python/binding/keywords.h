/* The table of training options, as Python's keywords. */
#pragma once

#include "python/binding/call.h"
#include "train/settings/settings.h"

/* Its result is a JSON object. For each keyword it has the `option`, its `group` and its `help`. */
FFNN_API status ffnn_python_keywords(call *c);

/* Fills zeroed settings from a JSON object of options. They need freeing whatever happens. */
status keywords_read(settings *s, const char *json);

/* A message with lr=0.1 in place of --lr 0.1, to be freed; or NULL for lack of memory. */
char *keywords_reword(const char *text);
