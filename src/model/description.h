/* Everything about a model that is not an array of numbers, as JSON. */
#pragma once

#include <jansson.h>

#include "model/model.h"

status description_write(const model *m, pool *memory, const char **text);

/* Fills in the schema, labels, objective and network shape. False if they make no sense. */
bool description_read(model *m, const char *text);

/* A new array of the names, or NULL if one is not UTF-8. */
json_t *json_from_names(const names *n);

/* Significant digits: those that show 0.1 as it was typed, and those that keep every bit. */
typedef enum { JSON_FOR_PEOPLE = 15, JSON_EXACT = 17 } json_digits;

/* Indented text that `memory` owns. Takes over `value`, which may be the NULL of a failure. */
status json_to_text(json_t *value, json_digits digits, pool *memory, const char **text);
