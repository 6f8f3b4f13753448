/* Units, which any format may have. A reader that knows dimensions adds those. */
#include "formats/table/layout.h"

status layout_describe(table *t, size_t index, json_t **layout)
{
    const field *f = &t->fields[index];
    *layout = NULL;
    if (!f->units && !t->reader->describe)
        return STATUS_OK;
    if (!(*layout = json_object()))
        return FAIL("out of memory");
    if (f->units && f->kind == FIELD_NUMBERS)
        json_object_set_new(*layout, "units", json_string(f->units));
    return t->reader->describe ? t->reader->describe(t, index, *layout) : STATUS_OK;
}

status layout_conform(table *t, size_t index, const column *wanted, range values,
                      conversion_rule *rule)
{
    const field *f = &t->fields[index];
    *rule = (conversion_rule){1, 0};
    if (f->obstacle)
        return STATUS_OK;
    if (t->reader->conform)
        TRY(t->reader->conform(t, index, wanted, values));
    const char *units = layout_text(wanted->layout, "units");
    if (!units || !f->units || wanted->kind != COLUMN_NUMBER ||
        units_convert(f->units, units, rule))
        return STATUS_OK;
    return REFUSE("in %s, '%s' is in %s, and in training it was in %s; convert it, or if these "
                  "are the same, correct its attribute units",
                  t->path, f->name, f->units, units);
}
