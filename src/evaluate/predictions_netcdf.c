/* Writes predictions as netCDF variables on the grid of the inputs. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "evaluate/predictions_writer.h"
#include "formats/netcdf/grid_copy.h"
#include "formats/table/layout.h"

typedef struct {
    grid_variable variable;
    range outputs; /* of the model, that it holds */
    bool are_deviations;
} output_variable;

typedef struct {
    predictions base;
    grid_file file;
    output_variable *outputs;
    size_t output_count;
    grid_variable class; /* in a classification */
    double *codes;       /* that stand for the classes there */
    grid_variable *kept;
    bool *is_measured; /* for each input value: whether it counts towards masking a row */
    bool *is_masked;   /* for each row of a write */
    double *values;    /* room for any variable's share of a write */
    range rows;        /* of the latest write */
} netcdf_writer;

static status open_input(void *source, size_t index, table **t)
{
    return dataset_table(source, index, t);
}

static const schema *schema_of(const netcdf_writer *w)
{
    return dataset_source(w->base.layout.source)->schema;
}

/* Where every input is a coordinate or is repeated, all of them count. */
static status find_measured(netcdf_writer *w)
{
    const columns *inputs = &schema_of(w)->inputs;
    table *t = NULL;
    TRY(dataset_table(w->base.layout.source, 0, &t));
    TRY(ALLOCATE(&w->base.memory, w->is_measured, inputs->width));
    bool *value = w->is_measured, any = false;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; value += c++->width) {
        size_t index = NAME_ABSENT;
        TRY(table_find(t, c->name, &index));
        memset(value, index == NAME_ABSENT || grid_is_measured(t, index), c->width);
        any |= *value;
    }
    if (!any)
        memset(w->is_measured, true, inputs->width);
    return STATUS_OK;
}

static status add_variable(netcdf_writer *w, const char *name, nc_type type, grid_variable *v)
{
    grid_file *g = &w->file;
    v->type = type;
    TRY(grid_file_name(g, name, &v->name));
    TRY(grid_file_add(g, v));
    if (type == NC_DOUBLE)
        TRY(grid_file_check(
            g, nc_put_att_double(g->id, v->id, "_FillValue", type, 1, &(double){NAN})));
    TRY(grid_file_label(g, v->id, "coordinates", g->coordinates));
    return grid_file_label(g, v->id, "grid_mapping", g->projection);
}

static status label_as(netcdf_writer *w, const grid_variable *v, const column *c)
{
    static const char *const copied[] = {"units", "long_name", "standard_name"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        TRY(grid_file_label(&w->file, v->id, copied[i], layout_text(c->layout, copied[i])));
    return grid_file_label(&w->file, v->id, "units",
                           c->kind == COLUMN_DATE ? "seconds since 1970-01-01" : NULL);
}

static status add_targets(netcdf_writer *w)
{
    const columns *targets = &schema_of(w)->targets;
    size_t first = 0;
    for (const column *c = targets->items; c < targets->items + targets->count;
         first += c++->width) {
        output_variable *o = &w->outputs[w->output_count++];
        o->outputs = (range){first, first + c->width};
        TRY(grid_copy_column(&w->file, c, &o->variable));
        TRY(add_variable(w, c->name, NC_DOUBLE, &o->variable));
        if (w->base.task == TASK_REGRESSION)
            TRY(label_as(w, &o->variable, c));
    }
    return STATUS_OK;
}

/* After all the targets, which have the first claim to their names. */
static status add_deviations(netcdf_writer *w)
{
    const columns *targets = &schema_of(w)->targets;
    grid_file *g = &w->file;
    for (size_t i = 0; i < targets->count; i++) {
        const column *c = &targets->items[i];
        const char *name = NULL, *meaning = NULL;
        output_variable *o = &w->outputs[w->output_count++];
        *o = w->outputs[i];
        o->are_deviations = true;
        TRY(pool_format(&w->base.memory, &name, "%s_std", c->name));
        TRY(pool_format(&w->base.memory, &meaning, "standard deviation of %s", c->name));
        TRY(add_variable(w, name, NC_DOUBLE, &o->variable));
        TRY(grid_file_label(g, o->variable.id, "long_name", meaning));
        TRY(grid_file_label(g, o->variable.id, "units",
                            c->kind == COLUMN_DATE ? "s" : layout_text(c->layout, "units")));
        TRY(grid_file_label(g, w->outputs[i].variable.id, "ancillary_variables", o->variable.name));
    }
    return STATUS_OK;
}

/* Classes that are numbers stand for themselves. Others keep the flags that they had in training,
 * or are numbered from 0. Returns whether they need names. */
static bool choose_codes(netcdf_writer *w, const json_t *flags)
{
    const names *labels = w->base.labels;
    bool are_numbers = true, are_flags = true;
    for (size_t i = 0; i < labels->count; i++) {
        are_numbers &= fabs(number_read_plain(span_of(labels->items[i]), '.')) < 0x1p53;
        are_flags &= json_is_number(json_object_get(flags, labels->items[i]));
    }
    for (size_t i = 0; i < labels->count; i++)
        w->codes[i] = are_flags     ? json_number_value(json_object_get(flags, labels->items[i]))
                      : are_numbers ? number_read_plain(span_of(labels->items[i]), '.')
                                    : (double)i;
    return are_flags || !are_numbers;
}

static status name_codes(netcdf_writer *w)
{
    const names *labels = w->base.labels;
    grid_file *g = &w->file;
    size_t size = 0;
    for (size_t i = 0; i < labels->count; i++)
        size += strlen(labels->items[i]) + 1;
    char *meanings = NULL;
    TRY(ALLOCATE(&g->memory, meanings, size));
    for (size_t i = 0, used = 0; i < labels->count; i++) {
        if (i)
            meanings[used++] = ' ';
        for (const char *c = labels->items[i]; *c; c++)
            meanings[used++] = isspace((unsigned char)*c) ? '_' : *c;
    }
    TRY(grid_file_label(g, w->class.id, "flag_meanings", meanings));
    return grid_file_check(g, nc_put_att_double(g->id, w->class.id, "flag_values", NC_DOUBLE,
                                                labels->count, w->codes));
}

static status add_classes(netcdf_writer *w)
{
    const names *labels = w->base.labels;
    const columns *targets = &schema_of(w)->targets;
    const column *c =
        targets->width == 1 ? targets->items : &(column){.name = "prediction", .width = 1};
    TRY(grid_copy_column(&w->file, c, &w->class));
    for (size_t i = 0; i < labels->count; i++) {
        const char *name = NULL;
        TRY(pool_format(&w->base.memory, &name, "p_%s", labels->items[i]));
        w->outputs[w->output_count++] = (output_variable){w->class, .outputs = {i, i + 1}};
        TRY(add_variable(w, name, NC_DOUBLE, &w->outputs[i].variable));
    }
    TRY(add_variable(w, c->name, NC_DOUBLE, &w->class));
    TRY(label_as(w, &w->class, c));
    TRY(ALLOCATE(&w->base.memory, w->codes, labels->count));
    return choose_codes(w, json_object_get(c->layout, "flags")) ? name_codes(w) : STATUS_OK;
}

static status add_kept(netcdf_writer *w, size_t k)
{
    kept_column kept = dataset_kept_column(w->base.layout.source, k);
    nc_type type = element_is_text(kept.type)      ? NC_STRING
                   : kept.type == ELEMENT_UINT64   ? NC_UINT64
                   : element_is_integer(kept.type) ? NC_INT64
                                                   : NC_DOUBLE;
    const char *name = kept.name;
    if (names_find(&w->file.taken, name) != NAME_ABSENT)
        TRY(pool_format(&w->base.memory, &name, "input_%s", name));
    w->kept[k] = w->file.shape;
    return add_variable(w, name, type, &w->kept[k]);
}

static status netcdf_begin(predictions *p)
{
    netcdf_writer *w = (netcdf_writer *)p;
    TRY(ALLOCATE(&p->memory, w->outputs,
                 p->task == TASK_CLASSIFICATION ? p->labels->count
                                                : 2 * schema_of(w)->targets.count));
    TRY(ALLOCATE(&p->memory, w->kept, p->layout.kept_count));
    TRY(ALLOCATE(&p->memory, w->is_masked, p->layout.most_rows));
    TRY(ALLOCATE(&p->memory, w->values, p->layout.most_rows * p->labels->count));
    TRY(grid_file_create(&w->file, p->layout.path));
    TRY(grid_copy_rows(&w->file, open_input, p->layout.source));
    TRY(find_measured(w));
    TRY(p->task == TASK_CLASSIFICATION ? add_classes(w) : add_targets(w));
    if (p->layout.has_deviations)
        TRY(add_deviations(w));
    for (size_t k = 0; k < p->layout.kept_count; k++)
        TRY(add_kept(w, k));
    return STATUS_OK;
}

static void mask_rows(netcdf_writer *w, size_t count)
{
    size_t width = schema_of(w)->inputs.width;
    for (size_t row = 0; row < count; row++) {
        const double *inputs = w->base.inputs + row * width;
        size_t i = 0;
        while (i < width && (!w->is_measured[i] || isnan(inputs[i])))
            i++;
        w->is_masked[row] = i == width;
    }
}

static status write_outputs(netcdf_writer *w, const output_variable *o, const double *outputs)
{
    double *value = w->values;
    for (size_t row = 0; row < range_length(w->rows); row++, outputs += w->base.labels->count)
        for (size_t i = o->outputs.begin; i < o->outputs.end; i++)
            *value++ = w->is_masked[row] ? NAN : outputs[i];
    return grid_file_write(&w->file, &o->variable, w->rows, w->values);
}

static status write_classes(netcdf_writer *w, const double *outputs)
{
    size_t width = w->base.labels->count;
    for (size_t row = 0; row < range_length(w->rows); row++)
        w->values[row] =
            w->is_masked[row] ? NAN : w->codes[likeliest_class(outputs + row * width, width)];
    return grid_file_write(&w->file, &w->class, w->rows, w->values);
}

/* A missing whole number becomes netCDF's default fill. */
static void read_kept_number(const char *text, nc_type type, void *slot)
{
    if (type == NC_DOUBLE)
        memcpy(slot, &(double){*text ? strtod(text, NULL) : NAN}, sizeof(double));
    else if (type == NC_INT64)
        memcpy(slot, &(int64_t){*text ? strtoll(text, NULL, 10) : NC_FILL_INT64}, sizeof(int64_t));
    else
        memcpy(slot, &(uint64_t){*text ? strtoull(text, NULL, 10) : NC_FILL_UINT64},
               sizeof(uint64_t));
}

static status write_kept(netcdf_writer *w, size_t k, names *texts)
{
    const grid_variable *v = &w->kept[k];
    for (size_t row = 0; row < range_length(w->rows); row++) {
        span text = dataset_kept_text(w->base.layout.source, k, row);
        char copy[NUMBER_SIZE];
        snprintf(copy, sizeof copy, "%.*s", (int)text.length, text.start);
        if (v->type == NC_STRING)
            TRY(names_add_bytes(texts, text.start, text.length));
        else
            read_kept_number(copy, v->type, &w->values[row]);
    }
    return grid_file_write(&w->file, v, w->rows,
                           v->type == NC_STRING ? (void *)texts->items : w->values);
}

static status netcdf_write(predictions *p, const double *outputs, size_t count)
{
    netcdf_writer *w = (netcdf_writer *)p;
    w->rows = (range){w->rows.end, w->rows.end + count};
    mask_rows(w, count);
    for (size_t i = 0; i < w->output_count; i++)
        TRY(write_outputs(w, &w->outputs[i],
                          w->outputs[i].are_deviations ? p->deviations : outputs));
    status s = w->codes ? write_classes(w, outputs) : STATUS_OK;
    for (size_t k = 0; !s && k < p->layout.kept_count; k++) {
        names texts = {0};
        s = write_kept(w, k, &texts);
        names_free(&texts);
    }
    return s;
}

static status netcdf_commit(predictions *p)
{
    return grid_file_commit(&((netcdf_writer *)p)->file);
}

static void netcdf_end(predictions *p)
{
    grid_file_close(&((netcdf_writer *)p)->file);
}

const predictions_writer netcdf_predictions = {sizeof(netcdf_writer), netcdf_begin, netcdf_write,
                                               netcdf_commit, netcdf_end};
