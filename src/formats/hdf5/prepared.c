/* Writes and reads what describes a prepared dataset's columns. */
#include "formats/hdf5/prepared.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "formats/table/values.h"
#include "formats/text/remembered.h"

static const char *const STORAGE_NAMES[] = {"number", "date", "code", "text"};

static const struct {
    const char *path;
    size_t offset;
} CHOICES[] = {{"choices/target", offsetof(data_options, target)},
               {"choices/features", offsetof(data_options, features)},
               {"choices/ignore", offsetof(data_options, ignore)},
               {"choices/categorical", offsetof(data_options, categorical)},
               {"choices/numeric", offsetof(data_options, numeric)},
               {"choices/missing", offsetof(data_options, missing)},
               {"choices/not_missing", offsetof(data_options, not_missing)}};

typedef struct {
    char text[32];
} path_text;

static path_text path_in(const char *group, size_t column)
{
    path_text path;
    snprintf(path.text, sizeof path.text, "%s/%zu", group, column);
    return path;
}

status prepared_add_texts(table_writer *w, prepared_column *list, size_t count)
{
    for (size_t c = 0; c < count; c++)
        if (list[c].storage == STORED_TEXT)
            TRY(table_writer_add(w, path_in("text", c).text, ELEMENT_STRING, (row_shape){0},
                                 &list[c].text));
    return STATUS_OK;
}

status prepared_add_values(table_writer *w, size_t width, size_t *index)
{
    return table_writer_add(w, "values", ELEMENT_FLOAT64, (row_shape){1, {width}}, index);
}

status prepared_reserve_values(table_writer *w, size_t rows, size_t width, size_t *offset)
{
    return table_writer_reserve(w, "values", rows, width, offset);
}

status prepared_end_columns(table_writer *w, const prepared_column *list, const names *column_names)
{
    size_t kinds = 0, present = 0;
    TRY(table_writer_write_names(w, "columns", column_names));
    TRY(table_writer_add(w, "kinds", ELEMENT_STRING, (row_shape){0}, &kinds));
    TRY(table_writer_add(w, "present", ELEMENT_UINT64, (row_shape){0}, &present));
    for (size_t c = 0; c < column_names->count; c++) {
        TRY(table_writer_append(w, kinds, &STORAGE_NAMES[list[c].storage], 1));
        TRY(table_writer_append(w, present, &(uint64_t){list[c].present}, 1));
        if (list[c].storage == STORED_CODE)
            TRY(table_writer_write_names(w, path_in("levels", c).text, list[c].levels));
    }
    return STATUS_OK;
}

status prepared_write_choices(table_writer *w, const data_options *options)
{
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        const names *list = (const names *)((const char *)options + CHOICES[i].offset);
        if (list->count)
            TRY(table_writer_write_names(w, CHOICES[i].path, list));
    }
    names style = {0};
    status s = text_style_write(&options->usual, &style);
    if (s == STATUS_OK)
        s = table_writer_write_names(w, "choices/reading", &style);
    names_free(&style);
    TRY(s);
    names weight = {.items = (char *[]){options->weight}, .count = 1};
    return options->weight ? table_writer_write_names(w, "choices/weight", &weight) : STATUS_OK;
}

/* A dataset being read. */
typedef struct {
    hdf5_table *table;
    names paths; /* of the catalog's variables */
    names column_names, kinds, present, weight, style;
} reading;

static const variable *find(const reading *r, const char *path)
{
    size_t index = names_find(&r->paths, path);
    return index == NAME_ABSENT ? NULL : &r->table->catalog.variables[index];
}

static status refuse_damaged(const reading *r, const char *part)
{
    return REFUSE("%s is damaged: /%s is not as ffnn_prepare wrote it; prepare the data again",
                  r->table->table.path, part);
}

/* Reads a list as text. One that is absent is empty. */
static status read_list(const reading *r, const char *path, names *list)
{
    const variable *v = find(r, path);
    if (!v || !v->rows)
        return STATUS_OK;
    if (v->obstacle || v->rows > MOST_ROW_VALUES)
        return refuse_damaged(r, path);
    for (size_t row = 0; row < v->rows; row++) {
        stored_rows stored;
        TRY(catalog_read(&r->table->catalog, v, row, &stored));
        span text = values_text(v->type, v->size, stored.first, r->table->table.room);
        TRY(names_add_bytes(list, text.start, text.length));
    }
    return STATUS_OK;
}

static status read_choices(reading *r, data_options *options)
{
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++)
        TRY(read_list(r, CHOICES[i].path, (names *)((char *)options + CHOICES[i].offset)));
    TRY(read_list(r, "choices/reading", &r->style));
    options->usual = text_style_read(&r->style);
    TRY(read_list(r, "choices/weight", &r->weight));
    if (r->weight.count && !(options->weight = strdup(r->weight.items[0])))
        return FAIL("out of memory");
    return STATUS_OK;
}

static status add_column(const reading *r, const variable *values, size_t c)
{
    hdf5_table *h = r->table;
    storage stored = STORED_NUMBER;
    while (strcmp(r->kinds.items[c], STORAGE_NAMES[stored]) != 0)
        if (++stored > STORED_TEXT)
            return refuse_damaged(r, "kinds");
    static const field_kind kinds[] = {FIELD_NUMBERS, FIELD_DATES, FIELD_TEXT, FIELD_TEXT};
    field f = {.kind = kinds[stored], .width = 1};
    f.present = strtoull(r->present.items[c], NULL, 10);
    TRY(pool_format(&h->table.memory, &f.name, "%s", r->column_names.items[c]));
    if (stored != STORED_TEXT) {
        TRY(hdf5_table_add(h, f, values, c));
        return read_list(r, path_in("levels", c).text, &h->sources[c].levels);
    }
    const variable *text = find(r, path_in("text", c).text);
    if (!text || !element_is_text(text->type))
        return refuse_damaged(r, path_in("text", c).text);
    return hdf5_table_add(h, f, text, 0);
}

static status read_columns(reading *r, const variable *values)
{
    TRY(read_list(r, "columns", &r->column_names));
    TRY(read_list(r, "kinds", &r->kinds));
    TRY(read_list(r, "present", &r->present));
    size_t count = values->width;
    if (values->obstacle || values->type != ELEMENT_FLOAT64 || r->column_names.count != count ||
        r->kinds.count != count || r->present.count != count)
        return refuse_damaged(r, "values");
    for (size_t c = 0; c < count; c++)
        TRY(add_column(r, values, c));
    for (size_t c = 0; c < count; c++) /* the sources have stopped moving */
        if (r->table->sources[c].levels.count)
            r->table->table.fields[c].levels = &r->table->sources[c].levels;
    return STATUS_OK;
}

static status read_arrays(const reading *r)
{
    table *t = &r->table->table;
    const variable *x = find(r, "x"), *y = find(r, "y"), *weight = find(r, "weight");
    if (!x)
        return refuse_damaged(r, "values");
    t->is_arrays = true;
    TRY(hdf5_table_add_variable(r->table, x, "x"));
    if (y) {
        TRY(hdf5_table_add_variable(r->table, y, "y"));
        t->fields[1].is_labels = y->width == 1 && element_is_integer(y->type);
    }
    return weight ? hdf5_table_add_variable(r->table, weight, "weight") : STATUS_OK;
}

static status read_all(reading *r)
{
    const catalog *c = &r->table->catalog;
    for (size_t i = 0; i < c->count; i++)
        TRY(names_add(&r->paths, c->variables[i].path));
    TRY(read_choices(r, &r->table->table.recorded));
    const variable *values = find(r, "values");
    return values ? read_columns(r, values) : read_arrays(r);
}

status prepared_read(hdf5_table *h)
{
    reading r = {.table = h};
    status s = read_all(&r);
    names *lists[] = {&r.paths, &r.column_names, &r.kinds, &r.present, &r.weight, &r.style};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        names_free(lists[i]);
    return s;
}
