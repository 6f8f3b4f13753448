/* Types a frame's text as a CSV file's, and writes a frame as a prepared dataset. */
#include "convert/convert_frame.h"

#include "convert/convert_csv.h"

static bool has_only_words(const frame_column *c)
{
    for (size_t i = 0; i < c->text_count; i++) {
        span text = span_trim(frame_text(c, i));
        cell_kind kind = cell_read(text, (notation){0}, &(missing_marks){0}, &(double){0});
        if (kind != CELL_WORD && kind != CELL_MISSING)
            return false;
    }
    return true;
}

/* Words are categories unasked, and are then treated just as they would be in a file. */
static status declare_categories(data_options *options)
{
    const frame *f = options->frame;
    for (const frame_column *c = f->columns; c < f->columns + f->count; c++)
        if (c->is_categorical && !has_only_words(c) &&
            names_find(&options->numeric, c->name) == NAME_ABSENT &&
            names_find(&options->categorical, c->name) == NAME_ABSENT)
            TRY(names_add(&options->categorical, c->name));
    return STATUS_OK;
}

/* One pass over a column of text. `*began` is the storage that it was read for. */
static status read_column(csv_column *column, batch_field from, bool guesses, const progress *p,
                          double *values, storage *began)
{
    table *t = from.table;
    csv_column_reset(column);
    for (table_seek(t, 0); t->first + t->count < t->rows;) {
        TRY(table_advance(t, SIZE_MAX));
        if (guesses && t->first == 0)
            csv_column_guess(column, from);
        TRY(csv_column_add(column, from, values + t->first, 1));
        TRY(progress_report(p, "converting", t->fraction));
    }
    *began = column->storage;
    return csv_column_conclude(column);
}

static status type_column(frame_column *c, field_role use, batch_field from, const progress *p,
                          pool *memory)
{
    csv_column column = {c->name, .use = use};
    double *values = NULL;
    storage began = STORED_NUMBER;
    TRY(table_use(from.table, from.index));
    TRY(ALLOCATE(memory, values, from.table->rows));
    status s = read_column(&column, from, true, p, values, &began);
    while (s == STATUS_OK && storage_has_text(began) != storage_has_text(column.storage))
        s = read_column(&column, from, false, p, values, &began);
    csv_column_reset(&column);
    if (s || storage_has_text(column.storage)) {
        pool_release(memory, values);
        return s;
    }
    c->kind = column.storage == STORED_DATE ? FIELD_DATES : FIELD_NUMBERS;
    c->type = ELEMENT_FLOAT64;
    c->values = (const char *)values;
    c->row_stride = c->value_stride = sizeof *values;
    return STATUS_OK;
}

static status type_columns(table *t, const data_options *o, const progress *p, pool *memory)
{
    column_roles chosen;
    missing_marks marks;
    TRY(column_roles_choose(t, o, true, &chosen));
    TRY(missing_marks_make(&t->memory, &o->missing, &o->not_missing, &marks));
    for (frame_column *c = o->frame->columns; c < o->frame->columns + o->frame->count; c++) {
        size_t index = names_find(&t->names, c->name);
        if (c->kind == FIELD_TEXT && !c->obstacle)
            TRY(type_column(c, chosen.fields[index], (batch_field){t, index, &marks}, p, memory));
    }
    return STATUS_OK;
}

status convert_frame_in_place(data_options *options, const progress *p, pool *memory)
{
    names mentioned = {0};
    table *t = NULL;
    TRY(declare_categories(options));
    status s = column_roles_list_names(options, &mentioned);
    if (s == STATUS_OK)
        s = table_open(options->frame->name, &(table_request){options, .expected = &mentioned}, &t);
    if (s == STATUS_OK)
        s = type_columns(t, options, p, memory);
    table_close(t);
    names_free(&mentioned);
    return s;
}

/* A single number is stored as a double, since a dataset's integer y means classes. */
static element_type stored_type(const field *f)
{
    return f->width > 1 ? f->type : f->kind == FIELD_NUMBERS ? ELEMENT_FLOAT64 : ELEMENT_STRING;
}

static status append_array(table_writer *j, batch_field from, double *room)
{
    table *t = from.table;
    const field *f = &t->fields[from.index];
    if (stored_type(f) == ELEMENT_STRING)
        return table_writer_append_texts(j, from.index, batch_field_text, &from, t->count);
    if (f->width > 1)
        return table_writer_append(j, from.index, frame_batch(t, from.index), t->count);
    table_numbers(t, from.index, room, 1);
    return table_writer_append(j, from.index, room, t->count);
}

static status write_arrays(const conversion *job, table *t, table_writer *j)
{
    enum { MOST_ROWS = 8192 };
    double *room = NULL;
    TRY(ALLOCATE(&t->memory, room, MOST_ROWS));
    for (size_t i = 0; i < t->names.count; i++) {
        const field *f = &t->fields[i];
        TRY(table_use(t, i));
        TRY(table_writer_add(j, f->name, stored_type(f), (row_shape){f->width > 1, {f->width}},
                             &(size_t){0}));
    }
    while (t->first + t->count < t->rows) {
        TRY(table_advance(t, MOST_ROWS));
        for (size_t i = 0; i < t->names.count; i++)
            TRY(append_array(j, (batch_field){t, .index = i}, room));
        TRY(progress_report(job->progress, "converting", t->fraction));
    }
    TRY(prepared_write_choices(j, job->request.options));
    return table_writer_commit(j);
}

/* A dataset keeps every column. One that cannot be read and plays no part is kept as missing. */
static status convert_table(const conversion *job, table *t)
{
    frame *f = job->request.options->frame;
    column_roles chosen;
    TRY(column_roles_choose(t, job->request.options, false, &chosen));
    for (frame_column *c = f->columns; c < f->columns + f->count; c++)
        if (c->obstacle && chosen.fields[names_find(&t->names, c->name)].role <= ROLE_IGNORED)
            c->obstacle = NULL;
    return convert_csv(job);
}

status convert_frame(data_options *options, const char *output, const progress *p)
{
    frame *f = options->frame;
    const names paths = {.items = (char *[]){(char *)f->name}, .count = 1};
    const conversion job = {&paths, {options, .expected = &(names){0}}, false, output, p};
    if (!f->rows)
        return REFUSE("%s has no rows", f->name);
    TRY(declare_categories(options));
    f->gives_cells = !f->is_arrays;
    table *t = NULL;
    table_writer *j = NULL;
    TRY(table_open(f->name, &job.request, &t));
    status s =
        f->is_arrays ? table_writer_create(output, &dataset_format, &j) : convert_table(&job, t);
    if (s == STATUS_OK && f->is_arrays)
        s = write_arrays(&job, t, j);
    table_writer_close(j);
    table_close(t);
    return s;
}
