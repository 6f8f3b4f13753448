/* Carries reading options into a schema, and out again. */
#include "formats/text/remembered.h"

static status add_new(names *list, const names *from)
{
    for (size_t i = 0; i < from->count; i++)
        if (names_find(list, from->items[i]) == NAME_ABSENT)
            TRY(names_add(list, from->items[i]));
    return STATUS_OK;
}

status remembered_note(schema *s, const data_options *options)
{
    TRY(add_new(&s->missing, &options->missing));
    return add_new(&s->not_missing, &options->not_missing);
}

status remembered_apply(const schema *s, data_options *options)
{
    TRY(add_new(&options->missing, &s->missing));
    return add_new(&options->not_missing, &s->not_missing);
}
