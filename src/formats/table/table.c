/* What tables of every format share: recognising files, finding fields and moving on. */
#include "formats/table/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/sizes.h"
#include "formats/table/foreign.h"
#include "formats/text/stream.h"
#include "store/catalog.h"
#include "store/file.h"

enum { NAMES_LISTED = 40 };

static status read_signature(const char *path, char *signature, size_t *count)
{
    stream *s = NULL;
    status result = stream_open(path, NULL, &s);
    if (result == STATUS_OK)
        result = stream_read(s, signature, SIGNATURE_BYTES, count);
    stream_close(s);
    return result;
}

status table_format(const char *path, file_format *format)
{
    *format = FORMAT_CSV;
    if (file_is_folder(path))
        return REFUSE("%s is a folder; name the data files in it, as in %s/*.csv", path, path);
    if (file_is_stream(path))
        return STATUS_OK;
    char start[SIGNATURE_BYTES] = "";
    size_t count = 0;
    TRY(read_signature(path, start, &count));
    if (catalog_is_hdf5(path)) {
        *format = FORMAT_HDF5;
        return STATUS_OK;
    }
    if (memcmp(start, "CDF", 3) == 0 && (start[3] == 1 || start[3] == 2 || start[3] == 5)) {
        *format = FORMAT_NETCDF;
        return STATUS_OK;
    }
    TRY(foreign_check_signature(path, (span){start, count}));
    if (!start[0] && !start[1] && start[2] >= 0x08 && start[2] <= 0x0e)
        *format = FORMAT_IDX;
    return STATUS_OK;
}

/* For a run or model of ffnn 0.1.0, netCDF-4 is read as HDF5 unless its dimensions are needed. */
static status recognise_netcdf_4(const char *path, const data_options *options, file_format *format)
{
    bool asks_dimensions = options->row_dims.count || options->needs_grid;
    if (*format == FORMAT_HDF5 && (options->rules == READ_AS_TODAY || asks_dimensions) &&
        catalog_is_netcdf(path))
        *format = FORMAT_NETCDF;
    if (*format == FORMAT_NETCDF || !options->row_dims.count || options->wanted)
        return STATUS_OK;
    return REFUSE("--row-dims is for netCDF files, and %s is not one",
                  options->origin ? options->origin->items[0] : path);
}

static status choose_reader(const char *path, file_format format, const table_reader **reader)
{
    static const table_reader *const readers[] = {
        [FORMAT_FRAME] = &frame_reader,
        [FORMAT_HDF5] = &hdf5_reader,
        [FORMAT_IDX] = &idx_reader,
#if FFNN_CSV
        [FORMAT_CSV] = &csv_reader,
#endif
#if FFNN_NETCDF
        [FORMAT_NETCDF] = &netcdf_reader,
#endif
    };
    if ((*reader = readers[format]))
        return STATUS_OK;
    if (format == FORMAT_NETCDF)
        return REFUSE("%s is netCDF, and this ffnn was built without netCDF-C; build it with "
                      "-DFFNN_NETCDF=ON",
                      path);
    return REFUSE("%s is neither HDF5 nor IDX, and this ffnn was built without its CSV reader; "
                  "convert it with another ffnn_prepare, or build with -DFFNN_CSV=ON",
                  path);
}

status table_open(const char *path, const table_request *request, table **opened)
{
    *opened = NULL;
    file_format format = FORMAT_FRAME;
    const table_reader *reader = NULL;
    if (!request->options->frame)
        TRY(table_format(path, &format));
    TRY(recognise_netcdf_4(path, request->options, &format));
    TRY(choose_reader(path, format, &reader));
    table *t = calloc(1, reader->size);
    if (!t)
        return FAIL("out of memory");
    *t = (table){.reader = reader, .path = path, .request = *request, .format = format};
    status s = reader->open(t, request);
    if (request->options->origin)
        t->path = request->options->origin->items[0];
    if (s == STATUS_OK)
        *opened = t;
    else
        table_close(t);
    return s;
}

bool table_request_indexes(const table_request *request, const char *name)
{
    for (size_t i = 0; i < request->expected->count; i++) {
        span wanted = span_of(request->expected->items[i]);
        if (span_take(&wanted, name) && span_take(&wanted, "[") && span_take_end(&wanted, "]"))
            return true;
    }
    return false;
}

status table_add_field(table *t, field f)
{
    if (span_valid_length(span_of(f.name)) < strlen(f.name))
        f.obstacle = "has a name that is not UTF-8";
    const data_options *o = t->request.options;
    f.notation.order = o->date_order ? o->date_order : o->usual.date_order;
    f.notation.first_year = (int)(o->first_year ? o->first_year : o->usual.first_year);
    TRY(RESERVE(t->fields, t->field_capacity, t->names.count + 1));
    t->fields[t->names.count] = f;
    return names_add(&t->names, f.name);
}

static bool has_name(const field *f, const char *name)
{
    return strcasecmp(f->name, name) == 0 ||
           (f->path && strcasecmp(f->path, name + (*name == '/')) == 0);
}

static bool has_path_ending(const field *f, const char *name)
{
    span path = span_of(f->path ? f->path : "");
    return span_take_end(&path, name) && span_take_end(&path, "/");
}

static status find_only(const table *t, const char *name,
                        bool (*matches)(const field *, const char *), size_t *index)
{
    for (size_t i = 0; i < t->names.count; i++) {
        if (!matches(&t->fields[i], name))
            continue;
        size_t original = t->fields[i].original;
        if (*index != NAME_ABSENT && original && original == t->fields[*index].original)
            continue;
        if (*index != NAME_ABSENT)
            return REFUSE("in %s, '%s' could be '%s' or '%s'; give the exact name", t->path, name,
                          t->fields[*index].name, t->fields[i].name);
        *index = i;
    }
    return STATUS_OK;
}

status table_find(const table *t, const char *name, size_t *index)
{
    *index = names_find(&t->names, name);
    if (*index == NAME_ABSENT)
        TRY(find_only(t, name, has_name, index));
    if (*index == NAME_ABSENT)
        TRY(find_only(t, name, has_path_ending, index));
    return STATUS_OK;
}

status table_refuse_absent(const table *t, const char *name, const char *purpose)
{
    const char *nearest = t->is_headerless ? NULL : names_nearest(&t->names, name);
    return REFUSE("%s has no %s '%s'%s%s%s%s It has%s: %s", t->path,
                  t->format == FORMAT_NETCDF ? "variable"
                  : t->is_arrays             ? "dataset"
                                             : "column",
                  name, purpose, nearest ? "; did you mean '" : "", nearest ? nearest : "",
                  nearest ? "'?" : ".", t->is_headerless ? " no header, so its columns are" : "",
                  names_describe(&t->names, NAMES_LISTED).text);
}

status table_use(table *t, size_t index)
{
    field *f = &t->fields[index];
    if (f->obstacle)
        return REFUSE("in %s, '%s' %s", t->path, f->name, f->obstacle);
    if (t->used_count && f->rows != t->rows) {
        const field *other = &t->fields[t->used[0]];
        return REFUSE("in %s, '%s' has %zu rows (%s) but '%s' has %zu (%s); each needs one row "
                      "for every sample. If the last axis counts the samples, add --transpose",
                      t->path, other->name, other->rows, other->shape ? other->shape : "a column",
                      f->name, f->rows, f->shape ? f->shape : "a column");
    }
    if (f->in_use)
        return STATUS_OK;
    TRY(RESERVE(t->used, t->used_capacity, t->used_count + 1));
    t->used[t->used_count++] = index;
    t->rows = f->rows;
    f->in_use = true;
    return STATUS_OK;
}

status table_advance(table *t, size_t most)
{
    table_seek(t, t->first + t->count);
    if (t->reader->knows_rows) {
        most = size_min(most, t->rows - t->first);
        t->fraction = (double)t->first / (double)t->rows;
    }
    return most ? t->reader->advance(t, most) : STATUS_OK;
}

void table_seek(table *t, size_t row)
{
    t->first = row;
    t->count = 0;
}

void table_numbers(table *t, size_t index, double *to, size_t stride)
{
    t->reader->numbers(t, index, to, stride);
}

span table_text(table *t, size_t index, size_t row)
{
    return t->reader->text(t, index, row);
}

void table_close(table *t)
{
    if (!t)
        return;
    t->reader->close(t);
    data_options_free(&t->recorded);
    names_free(&t->names);
    free(t->fields);
    free(t->used);
    pool_free(&t->memory);
    free(t);
}
