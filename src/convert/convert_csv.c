/* Converts CSV files in one pass, by the types that their first rows suggest, and passes over
 * them again only if the other rows prove a type wrong. */
#include "convert/convert_csv.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "store/file.h"

enum { BATCH_VALUES = 128 << 10, MOST_BATCH_ROWS = 8192 };

static status plan_columns(converter *c)
{
    table *t = c->table;
    size_t width = t->names.count;
    column_roles chosen;
    TRY(column_roles_choose(t, c->job->request.options, c->job->needs_target, &chosen));
    c->capacity = size_clamp(BATCH_VALUES / width, 1, MOST_BATCH_ROWS);
    TRY(ALLOCATE(&c->memory, c->columns, width));
    TRY(ALLOCATE(&c->memory, c->stored, width));
    TRY(ALLOCATE(&c->memory, c->fields, width));
    TRY(ALLOCATE(&c->memory, c->values, c->capacity * width));
    c->style = t->recorded.usual;
    TRY(names_add_all(&c->column_names, &t->names));
    for (size_t i = 0; i < width; i++)
        c->columns[i] = (csv_column){c->column_names.items[i], .use = chosen.fields[i]};
    const data_options *o = c->job->request.options;
    return missing_marks_make(&c->memory, &o->missing, &o->not_missing, &c->marks);
}

/* A later file may lack a column that plays no part, but may not add one unnoticed. */
static status match_columns(converter *c)
{
    table *t = c->table;
    for (size_t i = 0; i < c->column_names.count; i++) {
        TRY(table_find(t, c->columns[i].name, &c->fields[i]));
        if (c->fields[i] != NAME_ABSENT)
            TRY(table_use(t, c->fields[i]));
        else if (c->columns[i].use.role > ROLE_IGNORED)
            return table_refuse_absent(t, c->columns[i].name, ", which the first file has");
    }
    for (const field *f = t->fields; f < t->fields + t->names.count; f++)
        if (!f->in_use && !c->job->request.options->features.count && !field_is_unnamed(f))
            return REFUSE("%s has the column '%s', which %s lacks; name the columns to use with "
                          "--features",
                          t->path, f->name, c->job->paths->items[0]);
    return STATUS_OK;
}

static batch_field source_of(const converter *c, size_t column)
{
    return (batch_field){c->table, c->fields[column], &c->marks};
}

static void guess_columns(converter *c)
{
    for (size_t i = 0; i < c->column_names.count; i++)
        if (c->fields[i] != NAME_ABSENT)
            csv_column_guess(&c->columns[i], source_of(c, i));
}

static void note_storage(converter *c)
{
    for (size_t i = 0; i < c->column_names.count; i++)
        c->stored[i] = (prepared_column){.storage = c->columns[i].storage};
}

static status begin_output(converter *c)
{
    if (!c->passes)
        guess_columns(c);
    note_storage(c);
    TRY(table_writer_create(c->job->output, &dataset_format, &c->writer));
    TRY(prepared_add_texts(c->writer, c->stored, c->column_names.count));
    return prepared_add_values(c->writer, c->column_names.count, &c->matrix);
}

static status write_texts(converter *c, size_t column, batch_field *from)
{
    size_t rows = c->table->count;
    return c->spool ? spool_add_texts(c->spool, column, batch_field_text, from, rows)
                    : table_writer_append_texts(c->writer, c->stored[column].text, batch_field_text,
                                                from, rows);
}

static status convert_batch(converter *c)
{
    size_t width = c->column_names.count;
    if (!c->writer && !c->spool)
        TRY(begin_output(c));
    for (size_t i = 0; i < width; i++) {
        csv_column *column = &c->columns[i];
        batch_field from = source_of(c, i);
        if (from.index != NAME_ABSENT)
            TRY(csv_column_add(column, from, c->values + i, width));
        for (size_t row = 0; from.index == NAME_ABSENT && row < c->table->count; row++)
            c->values[row * width + i] = NAN;
        if (column->storage == STORED_TEXT)
            TRY(write_texts(c, i, &from));
        if (column->storage == STORED_CODE && column->levels.overflowed) {
            column->storage = STORED_TEXT;
            c->must_restart = true;
        }
    }
    c->rows += c->table->count;
    return c->spool ? spool_add_values(c->spool, c->values, c->table->count * width)
                    : table_writer_append(c->writer, c->matrix, c->values, c->table->count);
}

/* A spreadsheet's last row of sums would be one huge outlier. */
static void watch_for_totals(converter *c)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum"};
    for (size_t row = 0; c->table->lines && row < c->table->count; row++) {
        span first = table_text(c->table, 0, row);
        c->last_total = 0;
        for (size_t i = 0; first.length && !is_digit(*first.start) && i < COUNT_OF(words); i++)
            if (span_is(first, words[i]) && !c->totals++)
                c->last_total = c->table->lines[row];
    }
}

static status convert_batches(converter *c, size_t file)
{
    c->totals = c->last_total = 0;
    while (!c->must_restart) {
        TRY(table_advance(c->table, c->capacity));
        if (!c->table->count)
            break;
        TRY(convert_batch(c));
        watch_for_totals(c);
        double fraction = ((double)file + c->table->fraction) / (double)c->job->paths->count;
        if (c->spool) /* only the lead reports, and its share is the first */
            fraction = fmin(fraction * (double)c->share.sharers, 1);
        TRY(progress_report(c->job->progress, "converting", fraction));
    }
    if (c->last_total && !c->must_restart && !c->columns[0].use.is_categorical)
        return REFUSE("%s, line %zu: the last row looks like a total, not a sample; remove it, or "
                      "add --categorical '%s' if it is one",
                      c->table->path, c->last_total, c->columns[0].name);
    return STATUS_OK;
}

static void meet_style(text_style *kept, const table *t)
{
    const text_style *other = &t->recorded.usual;
    kept->unit_rows = size_max(kept->unit_rows, t->unit_rows);
    if (other->decimal && other->decimal != kept->decimal)
        kept->decimal = '\0';
    if (other->date_order && other->date_order != kept->date_order)
        kept->date_order = DATE_ORDER_UNKNOWN;
}

static status open_file(converter *c, size_t file)
{
    const names *paths = c->job->paths;
    if (c->passes && !c->job->request.options->frame && file_is_stream(paths->items[file]))
        return REFUSE("%s has a column that needs a second reading, which a pipe does not allow; "
                      "save it as a file first",
                      paths->items[file]);
    table_close(c->table);
    TRY(table_open(paths->items[file], &c->job->request, &c->table));
    if (!c->columns)
        TRY(plan_columns(c));
    TRY(match_columns(c));
    meet_style(&c->style, c->table);
    return STATUS_OK;
}

status converter_guess(converter *c)
{
    TRY(open_file(c, 0));
    TRY(table_advance(c->table, c->capacity));
    if (!c->table->count)
        return REFUSE("%s has a header but no rows", c->table->path);
    guess_columns(c);
    return STATUS_OK;
}

status converter_pass(converter *c)
{
    range files = c->share.is_divided ? c->share.files : (range){0, c->job->paths->count};
    note_storage(c);
    for (size_t file = files.begin; file < files.end && !c->must_restart; file++) {
        TRY(open_file(c, file));
        if (c->share.is_divided)
            TRY(text_share_confine(&c->share, file, c->table));
        TRY(convert_batches(c, file));
    }
    return STATUS_OK;
}

/* Numbers and dates are stored alike, so a change between those two needs no other pass. */
status converter_conclude(converter *c)
{
    if (!c->rows)
        return REFUSE("%s has a header but no rows", c->job->paths->items[0]);
    for (size_t i = 0; i < c->column_names.count; i++) {
        csv_column *column = &c->columns[i];
        TRY(csv_column_conclude(column));
        c->must_restart |=
            column->storage != c->stored[i].storage &&
            (storage_has_text(column->storage) || storage_has_text(c->stored[i].storage));
        size_t present = column->storage == STORED_CODE ? column->levels.present : 0;
        c->stored[i] =
            (prepared_column){column->storage, &column->levels.texts, present, c->stored[i].text};
    }
    return STATUS_OK;
}

status converter_describe(converter *c)
{
    TRY(prepared_end_columns(c->writer, c->stored, &c->column_names));
    data_options choices = *c->job->request.options;
    choices.usual = c->style;
    return prepared_write_choices(c->writer, &choices);
}

void converter_discard(converter *c)
{
    table_writer_close(c->writer);
    c->writer = NULL;
    c->rows = 0;
    c->must_restart = false;
    for (size_t i = 0; i < c->column_names.count; i++)
        csv_column_reset(&c->columns[i]);
}

void converter_free(converter *c)
{
    converter_discard(c);
    table_close(c->table);
    names_free(&c->column_names);
    pool_free(&c->memory);
}

static status convert_all(converter *c)
{
    for (; !c->passes || c->must_restart; c->passes++) {
        converter_discard(c);
        TRY(converter_pass(c));
        if (!c->must_restart)
            TRY(converter_conclude(c));
    }
    TRY(converter_describe(c));
    return table_writer_commit(c->writer);
}

status convert_csv(const conversion *job)
{
    converter c = {.job = job};
    status s = convert_all(&c);
    converter_free(&c);
    return s;
}
