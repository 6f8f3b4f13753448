/* Writes chunked HDF5 datasets a few rows at a time. */
#include "store/table_writer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "store/container.h"
#include "store/datatype.h"
#include "store/store.h"

enum { CHUNK_BYTES = 256 << 10, MOST_CHUNK_ROWS = 4096 };

typedef struct {
    hid_t dataset, type;
    int rank;
    hsize_t extent[1 + MOST_ROW_AXES];
} growing;

struct table_writer {
    container file;
    growing *datasets;
    size_t count, capacity;
};

status table_writer_create(const char *path, const own_format *format, table_writer **created)
{
    *created = NULL;
    TRY(store_protect_other_formats(path, format, false));
    *created = calloc(1, sizeof **created);
    stamp s = stamp_of(format);
    return *created ? container_create(&(*created)->file, path, &s) : FAIL("out of memory");
}

static hid_t create_dataset(table_writer *w, const char *path, hid_t type, hid_t space,
                            hid_t creation)
{
    hid_t link = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(link, 1);
    H5Pset_char_encoding(link, H5T_CSET_UTF8);
    errno = 0;
    hid_t dataset = H5Dcreate2(w->file.file, path, type, space, link, creation, H5P_DEFAULT);
    H5Pclose(link);
    return dataset;
}

/* Takes over the type. */
static status add(table_writer *w, const char *path, hid_t type, row_shape shape, size_t *index)
{
    TRY(RESERVE(w->datasets, w->capacity, w->count + 1));
    *index = w->count++;
    growing *g = &w->datasets[*index];
    *g = (growing){.type = type, .rank = 1 + (int)shape.axes};
    hsize_t most[1 + MOST_ROW_AXES] = {H5S_UNLIMITED}, chunk[1 + MOST_ROW_AXES];
    size_t row_bytes = H5Tget_size(g->type);
    for (size_t axis = 0; axis < shape.axes; axis++) {
        g->extent[1 + axis] = most[1 + axis] = chunk[1 + axis] = shape.extent[axis];
        row_bytes *= shape.extent[axis];
    }
    chunk[0] = size_clamp(CHUNK_BYTES / row_bytes, 1, MOST_CHUNK_ROWS);
    hid_t space = H5Screate_simple(g->rank, g->extent, most);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, g->rank, chunk);
    g->dataset = create_dataset(w, path, g->type, space, creation);
    H5Pclose(creation);
    H5Sclose(space);
    return g->dataset >= 0 ? STATUS_OK : container_write_failure(&w->file);
}

status table_writer_add(table_writer *w, const char *path, element_type type, row_shape shape,
                        size_t *index)
{
    return add(w, path, datatype_of_element(type), shape, index);
}

status table_writer_add_chars(table_writer *w, const char *path, size_t size, size_t *index)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return add(w, path, type, (row_shape){0}, index);
}

status table_writer_reserve(table_writer *w, const char *path, size_t rows, size_t width,
                            size_t *offset)
{
    hid_t space = H5Screate_simple(2, (hsize_t[]){rows, width}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t dataset = create_dataset(w, path, H5T_NATIVE_DOUBLE, space, creation);
    haddr_t address = H5Dget_offset(dataset);
    bool is_reserved = H5Dclose(dataset) >= 0 && address != HADDR_UNDEF;
    H5Pclose(creation);
    H5Sclose(space);
    *offset = address;
    return is_reserved ? STATUS_OK : container_write_failure(&w->file);
}

status table_writer_append(table_writer *w, size_t index, const void *rows, size_t count)
{
    growing *g = &w->datasets[index];
    hsize_t start[1 + MOST_ROW_AXES] = {g->extent[0]}, added[1 + MOST_ROW_AXES] = {count};
    for (int axis = 1; axis < g->rank; axis++)
        added[axis] = g->extent[axis];
    g->extent[0] += count;
    errno = 0;
    if (H5Dset_extent(g->dataset, g->extent) < 0)
        return container_write_failure(&w->file);
    hid_t in_file = H5Dget_space(g->dataset), in_memory = H5Screate_simple(g->rank, added, NULL);
    bool written = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, added, NULL) >= 0 &&
                   H5Dwrite(g->dataset, g->type, in_memory, in_file, H5P_DEFAULT, rows) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return written ? STATUS_OK : container_write_failure(&w->file);
}

status table_writer_append_texts(table_writer *w, size_t index,
                                 span (*text_at)(void *context, size_t row), void *context,
                                 size_t count)
{
    char **copies = calloc(count, sizeof *copies);
    size_t copied = 0;
    for (; copies && copied < count; copied++) {
        span text = text_at(context, copied);
        if (!(copies[copied] = strndup(text.start, text.length)))
            break;
    }
    status s =
        copied < count ? FAIL("out of memory") : table_writer_append(w, index, copies, count);
    while (copied)
        free(copies[--copied]);
    free(copies);
    return s;
}

status table_writer_write_names(table_writer *w, const char *path, const names *texts)
{
    hsize_t count = texts->count;
    hid_t type = datatype_of_element(ELEMENT_STRING), space = H5Screate_simple(1, &count, NULL);
    hid_t dataset = create_dataset(w, path, type, space, H5P_DEFAULT);
    bool written = !count || H5Dwrite(dataset, type, space, space, H5P_DEFAULT, texts->items) >= 0;
    written = H5Dclose(dataset) >= 0 && written;
    H5Sclose(space);
    H5Tclose(type);
    return written ? STATUS_OK : container_write_failure(&w->file);
}

/* Closing writes the last chunks, so a full disk may show only here. */
static bool close_datasets(table_writer *w)
{
    bool closed = true;
    errno = 0;
    for (; w->count; w->count--) {
        const growing *g = &w->datasets[w->count - 1];
        closed = H5Dclose(g->dataset) >= 0 && closed;
        H5Tclose(g->type);
    }
    return closed;
}

status table_writer_seal(table_writer *w, const char **draft)
{
    *draft = w->file.place.draft;
    if (w->file.file == H5I_INVALID_HID)
        return STATUS_OK;
    return close_datasets(w) ? container_close(&w->file) : container_write_failure(&w->file);
}

status table_writer_commit(table_writer *w)
{
    TRY(table_writer_seal(w, &(const char *){0}));
    return atomic_file_commit(&w->file.place);
}

void table_writer_close(table_writer *w)
{
    if (!w)
        return;
    close_datasets(w);
    container_abandon(&w->file);
    free(w->datasets);
    free(w);
}
