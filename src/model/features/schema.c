/* Lists of columns. */
#include "model/features/schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const char *const column_kind_names[] = {"number", "boolean", "date", "category", NULL};

status columns_add(columns *list, const column *c)
{
    TRY(RESERVE(list->items, list->capacity, list->count + 1));
    column *copy = &list->items[list->count++];
    *copy = *c;
    copy->levels = (names){0};
    json_incref(copy->layout);
    copy->name = strdup(c->name);
    if (!copy->name)
        return FAIL("out of memory");
    list->width += c->width;
    return names_add_all(&copy->levels, &c->levels);
}

static void column_free(column *c)
{
    free(c->name);
    json_decref(c->layout);
    names_free(&c->levels);
}

void columns_remove(columns *list, size_t index)
{
    column *c = &list->items[index];
    list->width -= c->width;
    column_free(c);
    memmove(c, c + 1, (--list->count - index) * sizeof *c);
}

const column *columns_holding(const columns *list, size_t value)
{
    const column *c = list->items;
    for (; value >= c->width; c++)
        value -= c->width;
    return c;
}

static status name_value(const column *c, size_t index, names *value_names)
{
    if (c->width == 1)
        return names_add(value_names, c->name);
    char *name = NULL;
    if (asprintf(&name, "%s[%zu]", c->name, index) < 0)
        return FAIL("out of memory");
    status s = names_add(value_names, name);
    free(name);
    return s;
}

status columns_name_values(const columns *list, names *value_names)
{
    for (size_t c = 0; c < list->count; c++)
        for (size_t i = 0; i < list->items[c].width; i++)
            TRY(name_value(&list->items[c], i, value_names));
    return STATUS_OK;
}

static void columns_free(columns *list)
{
    for (size_t c = 0; c < list->count; c++)
        column_free(&list->items[c]);
    free(list->items);
    *list = (columns){0};
}

status schema_copy(schema *to, const schema *from)
{
    to->is_version_1 = from->is_version_1;
    for (size_t c = 0; c < from->inputs.count; c++)
        TRY(columns_add(&to->inputs, &from->inputs.items[c]));
    for (size_t c = 0; c < from->targets.count; c++)
        TRY(columns_add(&to->targets, &from->targets.items[c]));
    TRY(names_add_all(&to->reading, &from->reading));
    TRY(names_add_all(&to->not_missing, &from->not_missing));
    return names_add_all(&to->missing, &from->missing);
}

static bool columns_fit(const columns *a, const columns *b)
{
    bool fit = a->count == b->count;
    for (size_t i = 0; fit && i < a->count; i++) {
        const column *x = &a->items[i], *y = &b->items[i];
        bool has_codes = x->kind == COLUMN_CATEGORY || y->kind == COLUMN_CATEGORY;
        fit = x->width == y->width && (!has_codes || x->levels.count == y->levels.count);
    }
    return fit;
}

bool schema_fits(const schema *a, const schema *b)
{
    return columns_fit(&a->inputs, &b->inputs) && columns_fit(&a->targets, &b->targets);
}

void schema_free(schema *s)
{
    columns_free(&s->inputs);
    columns_free(&s->targets);
    names_free(&s->missing);
    names_free(&s->not_missing);
    names_free(&s->reading);
}
