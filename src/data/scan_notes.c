/* A scan's findings as JSON. */
#include "data/scan_notes.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "store/json.h"

/* A model's columns do not say how they were stored, which a network that is yet to start needs. */
static json_t *write_storage(const columns *list)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const column *c = &list->items[i];
        if (!c->is_bytes && !c->is_labels && !c->fill_count)
            continue;
        json_t *fills = json_array();
        for (size_t k = 0; k < c->fill_count; k++)
            json_array_append_new(fills, json_real(c->fills[k]));
        json_array_append_new(notes,
                              json_pack("{s:I, s:b, s:b, s:o}", "column", (json_int_t)i, "bytes",
                                        c->is_bytes, "labels", c->is_labels, "fills", fills));
    }
    return notes;
}

static void read_storage(const json_t *notes, columns *list)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i), *fills = json_object_get(note, "fills");
        size_t index = (size_t)json_integer_value(json_object_get(note, "column"));
        if (index >= list->count)
            continue;
        column *c = &list->items[index];
        c->is_bytes = json_is_true(json_object_get(note, "bytes"));
        c->is_labels = json_is_true(json_object_get(note, "labels"));
        c->fill_count = size_min(json_array_size(fills), MOST_COLUMN_FILLS);
        for (size_t k = 0; k < c->fill_count; k++)
            c->fills[k] = json_number_value(json_array_get(fills, k));
    }
}

json_t *scan_notes_write(const schema_scan *s, size_t files)
{
    json_t *rows = json_array();
    for (size_t file = 0; file < files; file++)
        json_array_append_new(rows, json_integer((json_int_t)s->file_rows[file]));
    return json_pack(
        "{s:o, s:s?, s:o, s:o, s:o, s:I, s:o, s:o}", "rows", rows, "weight", s->weight, "arrays",
        json_from_names(&s->arrays), "left_out", json_from_names(&s->left_out), "reasons",
        json_from_names(&s->reasons), "unit_rows", (json_int_t)s->unit_rows, "inputs",
        write_storage(&s->schema.inputs), "targets", write_storage(&s->schema.targets));
}

static status take_texts(const json_t *notes, const char *key, size_t count, names *list)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(json_object_get(notes, key), i));
        TRY(names_add(list, text ? text : ""));
    }
    return STATUS_OK;
}

status scan_notes_read(const json_t *notes, size_t files, schema_scan *s)
{
    const char *weight = json_string_value(json_object_get(notes, "weight"));
    size_t left_out = json_array_size(json_object_get(notes, "left_out"));
    TRY(take_texts(notes, "arrays", json_array_size(json_object_get(notes, "arrays")), &s->arrays));
    TRY(take_texts(notes, "left_out", left_out, &s->left_out));
    TRY(take_texts(notes, "reasons", left_out, &s->reasons));
    s->unit_rows = (size_t)json_integer_value(json_object_get(notes, "unit_rows"));
    read_storage(json_object_get(notes, "inputs"), &s->schema.inputs);
    read_storage(json_object_get(notes, "targets"), &s->schema.targets);
    s->file_rows = calloc(files, sizeof *s->file_rows);
    if (!s->file_rows || (weight && !(s->weight = strdup(weight))))
        return FAIL("out of memory");
    for (size_t file = 0; file < files; file++)
        s->file_rows[file] =
            (size_t)json_integer_value(json_array_get(json_object_get(notes, "rows"), file));
    return STATUS_OK;
}
