/* Small steps between Jansson's values and ours. */
#include "store/json.h"

#include <math.h>
#include <stdlib.h>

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

json_t *json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void json_replace(json_t **place, json_t *value)
{
    json_decref(*place);
    *place = value;
}
