/* What a model keeps of a column besides its name, and reading a field so that it agrees.
 * docs/formats.md describes the JSON. */
#pragma once

#include "formats/table/table.h"
#include "formats/table/units.h"

/* A new object, or NULL if the file says nothing of the field. */
status layout_describe(table *t, size_t index, json_t **layout);

/* Makes a field give these of a column's values, in the column's order, or refuses it. `rule`
 * takes them into the column's units. */
status layout_conform(table *t, size_t index, const column *wanted, range values,
                      conversion_rule *rule);

/* A member of a layout that is text, or NULL. */
static inline const char *layout_text(const json_t *layout, const char *key)
{
    return json_string_value(json_object_get(layout, key));
}
