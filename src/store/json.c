/* Small steps between Jansson's values and ours. */
#include "store/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *json_from_names(const names *n)
{
    json_t *array = json_array();
    for (size_t i = 0; i < n->count; i++)
        if (json_array_append_new(array, json_string(n->items[i]))) {
            json_decref(array);
            return NULL;
        }
    return array;
}

status json_to_text(json_t *value, json_digits digits, pool *memory, const char **text)
{
    char *dumped = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    status s = dumped ? pool_format(memory, text, "%s\n", dumped)
                      : REFUSE("a name, label or path is not UTF-8 text");
    free(dumped);
    json_decref(value);
    return s;
}

status json_to_buffer(json_t *value, json_digits digits, char *text, size_t size, size_t *length)
{
    pool scratch = {0};
    const char *whole = NULL;
    status s = json_to_text(value, digits, &scratch, &whole);
    if (s == STATUS_OK) {
        *length = strlen(whole);
        snprintf(text, size, "%s", whole);
    }
    pool_free(&scratch);
    return s;
}

json_t *json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_from_numbers(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_real(values[i]));
    return list;
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

void json_replace(json_t **place, json_t *value)
{
    json_decref(*place);
    *place = value;
}
