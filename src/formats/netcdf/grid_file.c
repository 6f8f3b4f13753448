/* Creates a netCDF-4 file, and turns runs of rows into boxes of its variables. */
#include "formats/netcdf/grid_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/stamp.h"

enum { CHUNK_VALUES = 16384, LONGEST_NAME = NC_MAX_NAME - 32 };

status grid_file_check(const grid_file *g, int error)
{
    bool has_reason = error == NC_EHDFERR && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    return error
               ? FAIL("cannot write %s: %s", g->place.path, nc_strerror(has_reason ? errno : error))
               : STATUS_OK;
}

status grid_file_label(grid_file *g, int variable, const char *attribute, const char *text)
{
    return text
               ? grid_file_check(g, nc_put_att_text(g->id, variable, attribute, strlen(text), text))
               : STATUS_OK;
}

status grid_file_create(grid_file *g, const char *path)
{
    TRY(atomic_file_begin(&g->place, path));
    if ((g->descriptor = open(g->place.draft, O_RDWR | O_CLOEXEC)) < 0)
        return grid_file_check(g, errno);
    int id = 0;
    TRY(grid_file_check(g, nc_create(netcdf_local_name(g->descriptor).text, NC_NETCDF4, &id)));
    g->id = id;
    nc_set_fill(id, NC_NOFILL, &(int){0});
    TRY(grid_file_label(g, NC_GLOBAL, "format", predictions_format.name));
    return grid_file_check(
        g, nc_put_att_int(id, NC_GLOBAL, "format_version", NC_INT, 1, &predictions_format.version));
}

status grid_file_name(grid_file *g, const char *wanted, const char **name)
{
    span shortened = span_trim(span_shorten(span_of(wanted), LONGEST_NAME));
    bool starts_well =
        shortened.length && (isalnum((unsigned char)*shortened.start) || (*shortened.start & 0x80));
    TRY(pool_format(&g->memory, name, "%s%.*s", starts_well ? "" : "column_", (int)shortened.length,
                    shortened.start));
    for (char *c = (char *)*name; *c; c++)
        *c = *c == '/' || iscntrl((unsigned char)*c) ? '_' : *c;
    const char *stem = *name;
    for (size_t number = 2; names_find(&g->taken, *name) != NAME_ABSENT; number++)
        TRY(pool_format(&g->memory, name, "%s_%zu", stem, number));
    return names_add(&g->taken, *name);
}

status grid_file_add_rows(grid_file *g)
{
    g->shape = (grid_variable){.whole = row_dimensions_box(&g->rows), .row_rank = g->rows.count};
    for (size_t axis = 0; axis < g->rows.count; axis++) {
        dimension d = g->rows.items[axis];
        TRY(names_add(&g->taken, d.name));
        TRY(grid_file_check(g, nc_def_dim(g->id, d.name, d.length, &g->shape.dimensions[axis])));
        g->shape.order[axis] = axis;
    }
    return STATUS_OK;
}

status grid_file_add(grid_file *g, grid_variable *v)
{
    int dimensions[MOST_AXES];
    for (size_t axis = 0; axis < v->whole.rank; axis++)
        dimensions[v->order[axis]] = v->dimensions[axis];
    TRY(grid_file_check(
        g, nc_def_var(g->id, v->name, v->type, (int)v->whole.rank, dimensions, &v->id)));
    if (!v->row_rank || v->whole.count[0] != NC_UNLIMITED)
        return STATUS_OK;
    box chunk = v->whole;
    chunk.count[0] = divide_up(CHUNK_VALUES, box_product(&chunk, (range){1, chunk.rank}));
    chunk = box_reorder(&chunk, v->order);
    TRY(grid_file_check(g, nc_def_var_chunking(g->id, v->id, NC_CHUNKED, chunk.count)));
    return grid_file_check(g, nc_set_var_chunk_cache(g->id, v->id, 0, 1, 1));
}

/* The largest box that starts with the first of these rows, and has no others. */
static box leading_box(const grid_variable *v, range rows)
{
    box b = v->whole;
    bool is_cut = false;
    for (size_t axis = 0; axis < v->row_rank; axis++) {
        size_t within = box_product(&v->whole, (range){axis + 1, v->row_rank});
        size_t length = axis ? v->whole.count[axis] : SIZE_MAX; /* the first may be unlimited */
        b.start[axis] = rows.begin / within % length;
        if (is_cut)
            continue;
        is_cut = rows.begin % within == 0 && range_length(rows) >= within;
        b.count[axis] = is_cut ? size_min(range_length(rows) / within, length - b.start[axis]) : 1;
    }
    return b;
}

status grid_file_write(grid_file *g, const grid_variable *v, range rows, const void *values)
{
    size_t size = 0;
    nc_inq_type(g->id, v->type, NULL, &size);
    for (const char *from = values; rows.begin < rows.end;) {
        box b = leading_box(v, rows), stored = box_reorder(&b, v->order);
        strides as_rows = box_strides(&b, NULL, size), as_stored = box_strides(&b, v->order, size);
        TRY(RESERVE(g->arranged, g->arranged_capacity, box_elements(&b) * size));
        box_copy(&b, size, from, &as_rows, g->arranged, &as_stored);
        TRY(grid_file_check(g, nc_put_vara(g->id, v->id, stored.start, stored.count, g->arranged)));
        from += box_elements(&b) * size;
        rows.begin += box_product(&b, (range){0, v->row_rank});
    }
    return STATUS_OK;
}

status grid_file_commit(grid_file *g)
{
    int error = nc_close(g->id);
    g->id = 0; /* a failed close must not be tried again */
    TRY(grid_file_check(g, error));
    return atomic_file_commit(&g->place);
}

void grid_file_close(grid_file *g)
{
    if (g->id)
        nc_close(g->id);
    if (g->descriptor > 0)
        close(g->descriptor);
    atomic_file_abandon(&g->place);
    names_free(&g->taken);
    free(g->arranged);
    pool_free(&g->memory);
}
