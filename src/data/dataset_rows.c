/* Reads a dataset's rows, with one of its files open at a time. */
#include "data/dataset_rows.h"

#include <math.h>
#include <stdio.h>

#include "base/sizes.h"
#include "data/column_roles.h"
#include "model/features/targets.h"

/* A file whose columns are only numbered is read by position if it has just the model's columns.
 * For a model whose several columns have names, the order is a guess unless the user vouches. */
static bool is_positional(const dataset *d, size_t values)
{
    const table *t = d->table;
    const columns *inputs = &d->scan.schema.inputs;
    bool order_is_known =
        d->options.no_header || inputs->count == 1 || is_digit(inputs->items[0].name[0]);
    bool names_match = true;
    for (size_t c = 0; c < inputs->count; c++)
        names_match &= names_find(&t->names, inputs->items[c].name) != NAME_ABSENT;
    return t->is_numbered && t->names.count == values && order_is_known && !names_match;
}

static status bind_columns(dataset *d)
{
    table *t = d->table;
    const schema *s = &d->scan.schema;
    const data_options *renaming = d->is_scanned ? &(data_options){0} : &d->options;
    if (is_positional(d, s->inputs.width + (d->with_targets ? s->targets.width : 0))) {
        TRY(binding_by_position(t, &s->inputs, 0, &d->inputs.binding));
        return d->with_targets
                   ? binding_by_position(t, &s->targets, s->inputs.width, &d->targets.binding)
                   : STATUS_OK;
    }
    TRY(binding_by_name(t, &s->inputs, &renaming->features, ", which is an input of the model",
                        &d->inputs.binding));
    return d->with_targets ? binding_by_name(t, &s->targets, &renaming->target,
                                             ", which is the model's target", &d->targets.binding)
                           : STATUS_OK;
}

/* Where neither a scan nor --weight has chosen one. */
static const char *default_weight(const dataset *d)
{
    size_t index = NAME_ABSENT;
    if (d->usual_weight && !table_find(d->table, d->usual_weight, &index) && index != NAME_ABSENT)
        return d->usual_weight;
    const columns *inputs = &d->scan.schema.inputs;
    const char *name =
        column_roles_default_weight(d->table, inputs->count == 1 ? inputs->items[0].name : NULL);
    return name && names_find(&d->options.ignore, name) == NAME_ABSENT ? name : NULL;
}

static status choose_weight(dataset *d)
{
    size_t index = NAME_ABSENT;
    if (d->options.weight)
        TRY(column_roles_find_weight(d->table, d->options.weight, &index));
    const char *name = d->options.weight ? d->table->fields[index].name : default_weight(d);
    return !name || (d->scan.weight = strdup(name)) ? STATUS_OK : FAIL("out of memory");
}

static status bind_weight(dataset *d)
{
    if (!d->is_scanned && !d->weights.items)
        TRY(choose_weight(d));
    d->weight = (column){.name = d->scan.weight, .kind = COLUMN_NUMBER, .width = 1};
    d->weights = (columns){.items = &d->weight, .count = d->scan.weight != NULL, .width = 1};
    return binding_by_name(d->table, &d->weights, NULL, " for the row weights",
                           &d->weighting.binding);
}

static status bind_kept(dataset *d)
{
    table *t = d->table;
    if (!d->kept.count)
        TRY(column_roles_expand(t, &d->kept_patterns, " for --keep", &d->kept));
    TRY(ALLOCATE(&t->memory, d->kept_fields, d->kept.count));
    for (size_t k = 0; k < d->kept.count; k++) {
        const char *name = d->kept.items[k];
        TRY(table_find(t, name, &d->kept_fields[k]));
        if (d->kept_fields[k] == NAME_ABSENT)
            return table_refuse_absent(t, name, " for --keep");
        TRY(table_use(t, d->kept_fields[k]));
        if (t->fields[d->kept_fields[k]].width > 1)
            return REFUSE("in %s, '%s' is a block of columns; --keep takes single ones, as in "
                          "'%s[0]'",
                          t->path, name, name);
    }
    return STATUS_OK;
}

static status open_and_bind(dataset *d, bool is_transposed)
{
    table_request request = {&d->options, &d->expected, true, is_transposed};
    table_close(d->table);
    TRY(table_open(d->paths.items[d->file], &request, &d->table));
    return bind_columns(d);
}

/* Arrays are read the way round that they were in training, unless they fit only the other. */
static status open_as_in_training(dataset *d)
{
    bool is_recalled = d->options.usual.is_transposed && !d->options.transpose;
    status s = open_and_bind(d, is_recalled);
    if (s && is_recalled && d->table && d->table->format == FORMAT_HDF5)
        return open_and_bind(d, false);
    return s;
}

static status open_file(dataset *d)
{
    TRY(open_as_in_training(d));
    table *t = d->table;
    if (d->needed_inputs)
        binding_narrow(&d->inputs.binding, t, *d->needed_inputs);
    if (d->with_targets)
        TRY(bind_weight(d));
    TRY(bind_kept(d));
    if (d->key.name)
        TRY(key_column_bind(&d->key, t));
    table_seek(t, d->start);
    if (d->share.is_divided)
        TRY(text_share_confine(&d->share, d->file, t));
    TRY(names_add_all(&t->recorded.missing, &d->options.missing));
    TRY(names_add_all(&t->recorded.not_missing, &d->options.not_missing));
    return missing_marks_make(&t->memory, &t->recorded.missing, &t->recorded.not_missing,
                              &d->marks);
}

static void move_to_file(dataset *d, size_t file, size_t start)
{
    if (file != d->file) {
        d->empty_rows += d->table ? d->table->empty_rows : 0;
        d->unit_rows += d->table ? d->table->unit_rows : 0;
        table_close(d->table);
        d->table = NULL;
    }
    d->file = file;
    d->start = start;
    if (d->table)
        table_seek(d->table, start);
}

status dataset_table(dataset *d, size_t file, table **t)
{
    *t = NULL;
    if (file >= d->paths.count)
        return STATUS_OK;
    move_to_file(d, file, 0);
    if (!d->table)
        TRY(open_file(d));
    *t = d->table;
    return STATUS_OK;
}

/* Decodes the table's batch after the first `done` rows of the section. */
static status decode(const dataset *d, section *s, size_t done, const double **rows)
{
    *rows = s->rows;
    double *batch = s->rows + done * s->binding.wanted->width;
    TRY(decoder_run(&s->decoder, d->table, &s->binding, batch));
    binding_convert(&s->binding, d->table, batch);
    return STATUS_OK;
}

/* A row that is left out for a missing target needs no weight. */
static status check_weights(dataset *d, size_t done)
{
    size_t width = d->scan.schema.targets.width;
    for (size_t row = done; row < done + d->table->count; row++) {
        if (!isnan(d->weighting.rows[row]))
            continue;
        if (!targets_are_missing(d->targets.rows + row * width, width))
            return REFUSE("%s: the weight is missing; give every row one (0 leaves a row out)",
                          table_place(d->table, d->weight.name, row - done).text);
        d->weighting.rows[row] = 0;
    }
    return STATUS_OK;
}

static status append_batch(dataset *d, raw_rows *rows)
{
    size_t done = rows->count;
    rows->count += d->table->count;
    d->next_row += d->table->count;
    TRY(decode(d, &d->inputs, done, &rows->inputs));
    if (d->with_targets)
        TRY(decode(d, &d->targets, done, &rows->targets));
    rows->keys = d->key.name ? d->keys : NULL;
    if (d->key.name)
        TRY(key_column_read(&d->key, d->table, &d->marks, d->keys + done));
    if (!d->weights.count)
        return STATUS_OK;
    TRY(decode(d, &d->weighting, done, &rows->weights));
    return check_weights(d, done);
}

/* Joins batches, so that the caller's threads meet less often. Kept text lasts only for one. */
static status read_batches(dataset *d, size_t most, raw_rows *rows)
{
    do {
        TRY(table_advance(d->table, most - rows->count));
        if (d->table->count)
            TRY(append_batch(d, rows));
    } while (d->table->count && rows->count < most && !d->kept.count);
    return STATUS_OK;
}

static status read_rows(row_source *s, size_t most, raw_rows *rows)
{
    dataset *d = (dataset *)s;
    *rows = (raw_rows){.first = d->next_row, .source = s};
    size_t files = d->share.is_divided ? d->share.files.end : d->paths.count;
    for (; most && d->file < files; move_to_file(d, d->file + 1, 0)) {
        if (!d->table)
            TRY(open_file(d));
        if (d->scan.file_rows && d->table->rows != d->scan.file_rows[d->file])
            return FAIL("%s changed while it was being read", d->table->path);
        size_t next = d->table->first + d->table->count;
        d->table->until = d->has_sought ? next + size_min(most, SIZE_MAX - next) : 0;
        TRY(read_batches(d, size_min(most, d->capacity), rows));
        if (rows->count)
            break;
    }
    if (d->share.is_divided && d->file == files && d->next_row != d->share.rows.end)
        return FAIL("%s changed while it was being read", d->name);
    return STATUS_OK;
}

/* The rows of one read are all from the open file, and end where its batch does. */
static place_text place_row(const raw_rows *rows, size_t i)
{
    const table *t = ((const dataset *)rows->source)->table;
    return place_of_row(t, t->first + t->count - rows->count + i);
}

static void seek_row(row_source *s, size_t row)
{
    dataset *d = (dataset *)s;
    d->next_row = row;
    d->has_sought = true;
    size_t file = 0;
    for (; file < d->paths.count && row >= d->scan.file_rows[file]; file++)
        row -= d->scan.file_rows[file];
    move_to_file(d, file, row);
}

static void close_file(dataset *d)
{
    table_close(d->table);
    d->table = NULL;
}

static void narrow(row_source *s, const range *inputs)
{
    ((dataset *)s)->needed_inputs = inputs;
    close_file((dataset *)s);
}

void dataset_start_again(dataset *d)
{
    close_file(d);
    d->file = d->start = d->next_row = 0;
    dataset_describe_source(d);
}

void dataset_describe_source(dataset *d)
{
    const names *files = d->options.origin ? d->options.origin : &d->paths;
    snprintf(d->name, sizeof d->name, "%s%s", files->items[0],
             files->count > 1 ? " and the files with it" : "");
    d->source = (row_source){d->name,
                             &d->scan.schema,
                             d->scan.weight,
                             0,
                             read_rows,
                             d->scan.file_rows ? seek_row : NULL,
                             place_row,
                             .key_name = d->key.name,
                             .is_divided = d->share.is_divided,
                             .narrow = narrow};
    for (size_t file = 0; d->scan.file_rows && file < d->paths.count; file++)
        d->source.rows += d->scan.file_rows[file];
}
