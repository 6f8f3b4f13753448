/* A scan's findings as JSON. */
#include "data/scan_notes.h"

#include <stdlib.h>

#include "store/json.h"

json_t *scan_notes_write(const schema_scan *s, size_t files)
{
    json_t *rows = json_array();
    for (size_t file = 0; file < files; file++)
        json_array_append_new(rows, json_integer((json_int_t)s->file_rows[file]));
    return json_pack("{s:o, s:s?, s:o, s:o, s:o, s:I}", "rows", rows, "weight", s->weight, "arrays",
                     json_from_names(&s->arrays), "left_out", json_from_names(&s->left_out),
                     "reasons", json_from_names(&s->reasons), "unit_rows",
                     (json_int_t)s->unit_rows);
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
    s->file_rows = calloc(files, sizeof *s->file_rows);
    if (!s->file_rows || (weight && !(s->weight = strdup(weight))))
        return FAIL("out of memory");
    for (size_t file = 0; file < files; file++)
        s->file_rows[file] =
            (size_t)json_integer_value(json_array_get(json_object_get(notes, "rows"), file));
    return STATUS_OK;
}
