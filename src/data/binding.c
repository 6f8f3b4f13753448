/* Matches wanted columns to a table's fields. */
#include "data/binding.h"

#include <stdio.h>

static status begin(table *t, const columns *wanted, binding *b)
{
    *b = (binding){.wanted = wanted};
    size_t most = wanted->width < t->names.count ? wanted->width : t->names.count;
    return ALLOCATE(&t->memory, b->links, most + wanted->count);
}

static status add_link(table *t, binding *b, field_link added, range values)
{
    const field *f = &t->fields[added.field];
    const column *c = &b->wanted->items[added.column];
    if (f->in_use && names_find(&t->names, c->name) != added.field)
        return REFUSE("%s has no column '%s': its '%s' is needed under another name", t->path,
                      c->name, f->name);
    TRY(table_use(t, added.field));
    TRY(layout_conform(t, added.field, c, values, &added.units));
    size_t width = range_length(values);
    if (f->width != width)
        return REFUSE("in %s, '%s' has %zu values in a row (%s) where the model has %zu%s", t->path,
                      f->name, f->width, f->shape ? f->shape : "a column", width,
                      f->rows == width ? "; add --transpose" : "");
    b->links[b->count++] = added;
    return STATUS_OK;
}

static status link_elements(table *t, binding *b, field_link first, const char *purpose)
{
    const column *c = &b->wanted->items[first.column];
    for (size_t i = 0; i < c->width; i++) {
        char name[OPTION_TEXT_SIZE];
        snprintf(name, sizeof name, "%s[%zu]", c->name, i);
        field_link element = {.offset = first.offset + i, .column = first.column};
        TRY(table_find(t, name, &element.field));
        if (element.field != NAME_ABSENT)
            TRY(add_link(t, b, element, (range){i, i + 1}));
        else if (i || c->width == 1 || t->is_arrays)
            return table_refuse_absent(t, i ? name : c->name, purpose);
        else
            return REFUSE(
                "%s has %zu columns, and none named '%s'%s. Give either the columns %s to "
                "%s[%zu], or exactly the model's columns in order and no header",
                t->path, t->names.count, name, purpose, name, c->name, c->width - 1);
    }
    return STATUS_OK;
}

status binding_by_name(table *t, const columns *wanted, const names *renamed, const char *purpose,
                       binding *b)
{
    TRY(begin(t, wanted, b));
    for (field_link next = {0}; next.column < wanted->count; next.column++) {
        const column *c = &wanted->items[next.column];
        next.field = NAME_ABSENT;
        if (renamed && renamed->count == 1 && wanted->count == 1 && t->is_arrays)
            TRY(table_find(t, renamed->items[0], &next.field));
        if (next.field == NAME_ABSENT)
            TRY(table_find(t, c->name, &next.field));
        if (next.field == NAME_ABSENT && t->format == FORMAT_IDX && t->names.count == 1 &&
            t->used_count)
            return REFUSE("%s has no labels; name their file with --labels FILE", t->path);
        TRY(next.field == NAME_ABSENT ? link_elements(t, b, next, purpose)
                                      : add_link(t, b, next, (range){0, c->width}));
        next.offset += c->width;
    }
    return STATUS_OK;
}

status binding_by_position(table *t, const columns *wanted, size_t first_field, binding *b)
{
    TRY(begin(t, wanted, b));
    for (size_t c = 0; c < wanted->count; c++)
        for (size_t i = 0; i < wanted->items[c].width; i++)
            TRY(add_link(t, b, (field_link){first_field + b->count, b->count, .column = c},
                         (range){i, i + 1}));
    return STATUS_OK;
}

/* In netCDF the fields in use decide what a row is, so there they stay in use. */
void binding_narrow(binding *b, table *t, range values)
{
    size_t kept = 0;
    for (const field_link *l = b->links; l < b->links + b->count; l++)
        if (l->offset < values.end && l->offset + t->fields[l->field].width > values.begin)
            b->links[kept++] = *l;
        else if (t->format == FORMAT_HDF5)
            t->fields[l->field].in_use = false;
    b->count = kept;
    kept = 0;
    for (size_t i = 0; i < t->used_count; i++)
        if (t->fields[t->used[i]].in_use)
            t->used[kept++] = t->used[i];
    t->used_count = kept;
}

void binding_convert(const binding *b, const table *t, double *rows)
{
    for (const field_link *l = b->links; l < b->links + b->count; l++) {
        if (l->units.scale == 1 && l->units.offset == 0)
            continue;
        for (size_t row = 0; row < t->count; row++) {
            double *values = rows + row * b->wanted->width + l->offset;
            for (size_t i = 0; i < t->fields[l->field].width; i++)
                values[i] = values[i] * l->units.scale + l->units.offset;
        }
    }
}
