/* Opens a list of files as one table, and says what its columns are. */
#include "data/dataset.h"

#include <stdlib.h>
#include <strings.h>

#include "base/sizes.h"
#include "data/dataset_rows.h"
#include "data/long_labels.h"
#include "data/scan_notes.h"
#include "formats/frame/frame.h"
#include "formats/text/remembered.h"

/* Doubles in a read: few enough to stay in L2 for training, and more for prediction, whose
 * threads each need rows of their own. */
enum { TRAINING_VALUES = 48 << 10, PREDICTION_VALUES = 512 << 10, MOST_READ_ROWS = 16384 };

static status expect_columns(dataset *d, const columns *list)
{
    for (size_t c = 0; c < list->count; c++)
        TRY(names_add(&d->expected, list->items[c].name));
    return STATUS_OK;
}

/* Once the schema is known. */
static status prepare_to_read(dataset *d, size_t values)
{
    const schema *s = &d->scan.schema;
    TRY(expect_columns(d, &s->inputs));
    if (d->with_targets)
        TRY(expect_columns(d, &s->targets));
    const char *weight = d->is_scanned ? d->scan.weight : d->options.weight;
    if (d->with_targets && weight)
        TRY(names_add(&d->expected, weight));
    TRY(names_add_all(&d->expected, &d->kept_patterns));
    TRY(remembered_apply(s, &d->options));
    d->options.wanted = s;
    if (s->is_version_1 && d->options.rules == READ_AS_TODAY)
        d->options.rules = READ_FOR_VERSION_1_MODEL;
    d->capacity = size_clamp(values / (s->inputs.width + s->targets.width + 1), 1, MOST_READ_ROWS);
    if (d->options.frame) /* clearing room for many rows takes longer than predicting a few */
        d->capacity = size_clamp(d->options.frame->rows, 1, d->capacity);
    TRY(ALLOCATE(&d->memory, d->inputs.rows, d->capacity * s->inputs.width));
    TRY(ALLOCATE(&d->memory, d->targets.rows, d->capacity * s->targets.width));
    TRY(ALLOCATE(&d->memory, d->weighting.rows, d->capacity));
    d->inputs.decoder = d->weighting.decoder = (decoder){.marks = &d->marks};
    d->targets.decoder = (decoder){.marks = &d->marks, .refuses_unknown = true};
    return dataset_table(d, 0, &(table *){0});
}

static status create(const names *paths, const data_options *options, dataset **created)
{
    *created = calloc(1, sizeof **created);
    if (!*created)
        return FAIL("out of memory");
    TRY(data_options_copy(&(*created)->options, options));
    return paths->count ? names_add_all(&(*created)->paths, paths) : REFUSE("no data file given");
}

/* Hands the dataset over, or closes it after a failure. */
static status deliver(status s, dataset *d, dataset **opened)
{
    *opened = s == STATUS_OK ? d : NULL;
    if (s == STATUS_OK)
        dataset_describe_source(d);
    else
        dataset_close(d);
    return s;
}

/* Long labels are read as text, which takes another scan. */
static status rescan_for_long_labels(dataset *d, const scan_team *team, const progress *p)
{
    const columns *targets = &d->scan.schema.targets;
    if (targets->width != 1 || !d->scan.has_wide_integers || d->options.rules != READ_AS_TODAY)
        return STATUS_OK;
    char *name = targets->items[0].name;
    table_request request = {&d->options, .expected = &(names){.items = &name, .count = 1}};
    bool is_long = false;
    TRY(long_labels_find(&d->paths, &request, name, team, &is_long));
    if (!is_long)
        return STATUS_OK;
    TRY(names_add(&d->options.categorical, name));
    schema_scan_free(&d->scan);
    return schema_scan_files(&d->paths, &d->options, true, team, p, &d->scan);
}

static status open_scanned(dataset *d, const scan_team *team, const progress *p)
{
    d->is_scanned = d->with_targets = true;
    TRY(schema_scan_files(&d->paths, &d->options, true, team, p, &d->scan));
    TRY(rescan_for_long_labels(d, team, p));
    TRY(prepare_to_read(d, TRAINING_VALUES));
    return names_add_all(&d->insisted, d->options.features.count ? &d->options.features
                                                                 : &d->table->recorded.features);
}

status dataset_open_together(const names *paths, const data_options *options, const scan_team *team,
                             const progress *p, dataset **opened)
{
    dataset *d = NULL;
    status s = create(paths, options, &d);
    return deliver(s ? s : open_scanned(d, team, p), d, opened);
}

status dataset_open(const names *paths, const data_options *options, const progress *p,
                    dataset **opened)
{
    return dataset_open_together(paths, options, &SCAN_ALONE, p, opened);
}

static status open_recalled(dataset *d, const schema *found, const json_t *notes)
{
    d->is_scanned = d->with_targets = true;
    TRY(schema_copy(&d->scan.schema, found));
    TRY(scan_notes_read(notes, d->paths.count, &d->scan));
    return prepare_to_read(d, TRAINING_VALUES);
}

status dataset_open_again(const names *paths, const data_options *options, const schema *found,
                          const json_t *notes, dataset **opened)
{
    dataset *d = NULL;
    status s = create(paths, options, &d);
    return deliver(s ? s : open_recalled(d, found, notes), d, opened);
}

status dataset_open_unread(const names *paths, const schema *wanted, dataset **opened)
{
    dataset *d = NULL;
    status s = create(paths, &(data_options){0}, &d);
    return deliver(s ? s : schema_copy(&d->scan.schema, wanted), d, opened);
}

static status open_for_model(dataset *d, const schema *wanted, const names *kept)
{
    TRY(schema_copy(&d->scan.schema, wanted));
    TRY(names_add_all(&d->kept_patterns, kept));
    return prepare_to_read(d, PREDICTION_VALUES);
}

status dataset_open_as(const names *paths, const data_options *options, const schema *wanted,
                       const char *usual_weight, dataset **opened)
{
    dataset *d = NULL;
    status s = create(paths, options, &d);
    if (s == STATUS_OK) {
        d->with_targets = true;
        d->usual_weight = usual_weight;
        s = open_for_model(d, wanted, &(names){0});
    }
    return deliver(s, d, opened);
}

status dataset_open_keeping(const names *paths, const data_options *options, const schema *wanted,
                            const names *kept, dataset **opened)
{
    dataset *d = NULL;
    status s = create(paths, options, &d);
    return deliver(s ? s : open_for_model(d, wanted, kept), d, opened);
}

/* A model does not record which of its inputs are bytes: the open file and those before it tell. */
static void note_bytes(dataset *d)
{
    columns *inputs = &d->scan.schema.inputs;
    for (size_t c = 0; d->file == 0 && c < inputs->count; c++)
        inputs->items[c].is_bytes = inputs->items[c].kind == COLUMN_NUMBER;
    const binding *b = &d->inputs.binding;
    for (const field_link *l = b->links; l < b->links + b->count; l++)
        inputs->items[l->column].is_bytes &= field_is_bytes(&d->table->fields[l->field]);
}

status dataset_count_rows(dataset *d)
{
    if (!(d->scan.file_rows = calloc(d->paths.count, sizeof *d->scan.file_rows)))
        return FAIL("out of memory");
    for (size_t file = 0; file < d->paths.count; file++) {
        table *t = NULL;
        TRY(dataset_table(d, file, &t));
        d->scan.file_rows[file] = d->table->rows;
        d->scan.draws_on_other_files |= d->table->draws_on_other_files;
        note_bytes(d);
    }
    dataset_describe_source(d);
    return STATUS_OK;
}

void dataset_keep_to(dataset *d, const text_share *share)
{
    if (!share->is_divided)
        return;
    d->share = *share;
    dataset_start_again(d);
    d->file = share->files.begin;
    d->next_row = share->rows.begin;
}

status dataset_divide(dataset *d, text_share *share, const scan_team *team, const progress *p)
{
    TRY(text_share_cut(share, &d->paths, &d->table->request, team));
    TRY(text_share_count(share, &d->paths, &d->table->request, team, p));
    dataset_keep_to(d, share);
    return STATUS_OK;
}

status dataset_use_key(dataset *d, const char *name, bool is_ordered)
{
    d->key = (key_column){.is_ordered = is_ordered};
    if (name)
        TRY(pool_format(&d->memory, &d->key.name, "%s", name));
    if (name && !d->keys)
        TRY(ALLOCATE(&d->memory, d->keys, d->capacity));
    dataset_start_again(d);
    return STATUS_OK;
}

bool dataset_insists_on(const dataset *d, const char *name)
{
    for (size_t i = 0; i < d->insisted.count; i++)
        if (strcasecmp(d->insisted.items[i], name) == 0)
            return true;
    return false;
}

status dataset_leave_out(dataset *d, size_t input, const char *reason)
{
    dataset_start_again(d);
    TRY(names_add(&d->scan.left_out, d->scan.schema.inputs.items[input].name));
    TRY(names_add(&d->scan.reasons, reason));
    columns_remove(&d->scan.schema.inputs, input);
    decoder_free(&d->inputs.decoder);
    d->inputs.decoder = (decoder){.marks = &d->marks};
    return STATUS_OK;
}

void dataset_accept_new_labels(dataset *d)
{
    d->targets.decoder.refuses_unknown = false;
    d->targets.decoder.marks_unknown = true;
}

row_source *dataset_source(dataset *d)
{
    return d ? &d->source : NULL;
}

const schema_scan *dataset_scan(const dataset *d)
{
    return &d->scan;
}

double dataset_fraction(const dataset *d)
{
    return ((double)d->file + (d->table ? d->table->fraction : 0)) / (double)d->paths.count;
}

size_t dataset_kept_count(const dataset *d)
{
    return d->kept.count;
}

kept_column dataset_kept_column(const dataset *d, size_t k)
{
    const field *f = &d->table->fields[d->kept_fields[k]];
    return (kept_column){f->name, f->kind == FIELD_NUMBERS ? f->type : ELEMENT_STRING};
}

span dataset_kept_text(dataset *d, size_t k, size_t row)
{
    return table_text(d->table, d->kept_fields[k], row);
}

size_t dataset_unknown_count(const dataset *d)
{
    return d->inputs.decoder.unknown_count;
}

size_t dataset_empty_count(const dataset *d)
{
    return d->empty_rows;
}

size_t dataset_unit_row_count(const dataset *d)
{
    return d->unit_rows;
}

void dataset_close(dataset *d)
{
    if (!d)
        return;
    table_close(d->table);
    decoder_free(&d->inputs.decoder);
    decoder_free(&d->targets.decoder);
    decoder_free(&d->weighting.decoder);
    schema_scan_free(&d->scan);
    data_options_free(&d->options);
    names_free(&d->paths);
    names_free(&d->kept_patterns);
    names_free(&d->kept);
    names_free(&d->expected);
    names_free(&d->insisted);
    pool_free(&d->memory);
    free(d);
}
