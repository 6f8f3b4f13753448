/* Reads an HDF5 file's variables as fields. */
#include "formats/hdf5/reader.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/sizes.h"
#include "formats/hdf5/prepared.h"
#include "formats/table/values.h"

status hdf5_table_add(hdf5_table *h, field f, const variable *v, size_t element)
{
    TRY(RESERVE(h->sources, h->source_capacity, h->source_count + 1));
    h->sources[h->source_count++] = (hdf5_source){.variable = v, .element = element};
    f.rows = v->rows;
    f.obstacle = v->obstacle;
    f.units = v->units[0] && !h->catalog.options.as_version_1 ? v->units : NULL;
    f.packing = &v->packing;
    f.type = packing_unpacked_type(&v->packing, v->type);
    f.original = v->has_aliases ? v->original + 1 : 0;
    f.alias = v->has_aliases ? (size_t)(v - h->catalog.variables) + 1 : 0;
    return table_add_field(&h->table, f);
}

static field_kind kind_of(const variable *v)
{
    if (v->is_boolean)
        return FIELD_BOOLEANS;
    bool is_named = v->labels.count && v->width == 1;
    return is_named || element_is_text(v->type) ? FIELD_TEXT : FIELD_NUMBERS;
}

status hdf5_table_add_variable(hdf5_table *h, const variable *v, const char *name)
{
    field f = {name, v->path, v->shape, .kind = kind_of(v), .width = v->width};
    return hdf5_table_add(h, f, v, 0);
}

static status add_elements(hdf5_table *h, const variable *v, const char *name)
{
    for (size_t i = 0; i < v->width; i++) {
        field f = {.kind = kind_of(v), .width = 1};
        TRY(pool_format(&h->table.memory, &f.name, "%s[%zu]", name, i));
        TRY(hdf5_table_add(h, f, v, i));
    }
    return STATUS_OK;
}

/* A member goes by its own name, as it would in CSV, unless the file has more than one table. */
static bool members_go_by_name(const catalog *c)
{
    const variable *member = NULL;
    for (const variable *v = c->variables; v < c->variables + c->count; v++) {
        if (v->member && member && member->buffer != v->buffer)
            return false;
        member = v->member ? v : member;
    }
    for (const variable *v = c->variables; v < c->variables + c->count; v++)
        for (size_t i = 0; member && !v->member && i < c->count; i++)
            if (c->variables[i].member && strcmp(c->variables[i].member, v->path) == 0)
                return false;
    return true;
}

static status hdf5_open(table *t, const table_request *request)
{
    hdf5_table *h = (hdf5_table *)t;
    const catalog *c = &h->catalog;
    catalog_options options = {request->options->transpose || request->is_transposed,
                               request->options->rules != READ_AS_TODAY};
    TRY(catalog_open(&h->catalog, t->path, options));
    t->draws_on_other_files = c->draws_on_other_files;
    if (!c->count)
        return REFUSE("%s is an HDF5 file with no datasets", t->path);
    if (stamp_is(&c->stamp, &dataset_format))
        return prepared_read(h);
    t->is_arrays = true;
    bool by_name = members_go_by_name(c);
    for (const variable *v = c->variables; v < c->variables + c->count; v++) {
        const char *name = v->member && by_name ? v->member : v->path;
        bool is_indexed = !v->obstacle && v->width > 1 && table_request_indexes(request, name);
        TRY(is_indexed ? add_elements(h, v, name) : hdf5_table_add_variable(h, v, name));
    }
    return STATUS_OK;
}

static status hdf5_advance(table *t, size_t most)
{
    hdf5_table *h = (hdf5_table *)t;
    const data_options *options = t->request.options;
    h->catalog.room.until = t->until;
    for (; h->begun_count < t->used_count; h->begun_count++) {
        const variable *v = h->sources[t->used[h->begun_count]].variable;
        if (options->rules != READ_FOR_VERSION_1_RUN)
            TRY(catalog_check(&h->catalog, v, &options->missing));
        catalog_use(&h->catalog, v);
    }
    for (size_t i = 0; i < t->used_count; i++) {
        hdf5_source *s = &h->sources[t->used[i]];
        TRY(catalog_read(&h->catalog, s->variable, t->first, &s->batch));
        s->batch.first += s->element * s->variable->size;
        most = size_min(most, s->batch.count);
    }
    t->count = most;
    return STATUS_OK;
}

static void read_numbers(const hdf5_source *s, range rows, size_t width, double *to, size_t stride)
{
    stored_rows stored = {s->batch.first + rows.begin * s->batch.stride, s->batch.stride,
                          range_length(rows)};
    values_widen(s->variable->type, stored, width, to, stride);
    values_unpack(&s->variable->packing, stored.count, width, to, stride);
}

static void hdf5_numbers(table *t, size_t index, double *to, size_t stride)
{
    const field *f = &t->fields[index];
    if (f->kind != FIELD_TEXT)
        read_numbers(&((hdf5_table *)t)->sources[index], (range){0, t->count}, f->width, to,
                     stride);
    else
        for (size_t row = 0; row < t->count; row++)
            to[row * stride] = NAN;
}

/* The text that a code stands for, or none. */
static const char *name_of_code(const hdf5_source *s, double code)
{
    const variable *v = s->variable;
    for (size_t i = 0; i < v->labels.count; i++)
        if (v->codes[i] == code)
            return v->labels.items[i];
    return code >= 0 && code < (double)s->levels.count ? s->levels.items[(size_t)code] : "";
}

static span hdf5_text(table *t, size_t index, size_t row)
{
    const field *f = &t->fields[index];
    const hdf5_source *s = &((hdf5_table *)t)->sources[index];
    const variable *v = s->variable;
    const char *stored = s->batch.first + row * s->batch.stride;
    if (element_is_text(v->type))
        return values_text(v->type, v->size, stored, t->room);
    double value = 0;
    read_numbers(s, (range){row, row + 1}, 1, &value, 1);
    if (isnan(value))
        return span_of("");
    return f->kind == FIELD_TEXT ? span_of(name_of_code(s, value))
                                 : values_number_text(f, value, v->type, stored, t->room);
}

static void hdf5_close(table *t)
{
    hdf5_table *h = (hdf5_table *)t;
    for (size_t i = 0; i < h->source_count; i++)
        names_free(&h->sources[i].levels);
    free(h->sources);
    catalog_close(&h->catalog);
}

const table_reader hdf5_reader = {.size = sizeof(hdf5_table),
                                  .knows_rows = true,
                                  .can_seek = true,
                                  .open = hdf5_open,
                                  .advance = hdf5_advance,
                                  .numbers = hdf5_numbers,
                                  .text = hdf5_text,
                                  .close = hdf5_close};
