/* Small steps between Jansson's values and ours. */
#pragma once

#include <jansson.h>

#include "base/memory.h"
#include "base/names.h"

/* A new array of the names, or NULL if one is not UTF-8. */
json_t *json_from_names(const names *n);

/* null unless it is finite. */
json_t *json_from_number(double value);

/* A new array of finite numbers. */
json_t *json_from_numbers(const double *values, size_t count);

/* An object's member that is a string, or else "". */
const char *json_text_at(const json_t *object, const char *key);

/* Significant digits: those that show 0.1 as it was typed, and those that keep every bit. */
typedef enum { JSON_FOR_PEOPLE = 15, JSON_EXACT = 17 } json_digits;

/* Indented text that `memory` owns. Takes over `value`, which may be the NULL of a failure. */
status json_to_text(json_t *value, json_digits digits, pool *memory, const char **text);

/* The same into a caller's `size` bytes. As with snprintf, `*length` is that of the whole text. */
status json_to_buffer(json_t *value, json_digits digits, char *text, size_t size, size_t *length);

/* Puts `value`, which it takes over, in place of whatever `*place` held. Either may be NULL. */
void json_replace(json_t **place, json_t *value);
