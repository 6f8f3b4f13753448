/* Reads IDX images as the field x, and their labels as y. */
#include "formats/idx/reader.h"

#include <stdint.h>

#include "base/sizes.h"
#include "formats/table/values.h"
#include "formats/text/stream.h"

enum { BATCH_BYTES = 1 << 20 };

typedef struct {
    const char *path;
    stream *stream;
    row_shape shape;
    size_t value_bytes, row_bytes;
    char *batch;
} idx_file;

typedef struct {
    table table;
    idx_file files[2];
    size_t capacity; /* rows in a batch */
} idx_table;

static status read_exactly(const idx_file *file, void *bytes, size_t size)
{
    size_t count = 0;
    TRY(stream_read(file->stream, bytes, size, &count));
    if (count < size)
        return REFUSE("%s is cut short: it holds less than its IDX header promises; copy or "
                      "download it again",
                      file->path);
    return STATUS_OK;
}

static status read_extent(const idx_file *file, size_t *extent)
{
    unsigned char b[4];
    TRY(read_exactly(file, b, sizeof b));
    *extent = (size_t)b[0] << 24 | (size_t)b[1] << 16 | (size_t)b[2] << 8 | b[3];
    return *extent ? STATUS_OK : REFUSE("%s is an IDX file with no values", file->path);
}

static status read_type(idx_file *file, field *f)
{
    static const struct {
        unsigned char code, bytes;
        element_type type;
    } types[] = {{0x08, 1, ELEMENT_UINT8}, {0x09, 1, ELEMENT_INT8},    {0x0b, 2, ELEMENT_INT16},
                 {0x0c, 4, ELEMENT_INT32}, {0x0d, 4, ELEMENT_FLOAT32}, {0x0e, 8, ELEMENT_FLOAT64}};
    unsigned char magic[4];
    TRY(read_exactly(file, magic, sizeof magic));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (magic[2] == types[i].code) {
            f->type = types[i].type;
            file->value_bytes = types[i].bytes;
        }
    if (magic[0] || magic[1] || !file->value_bytes || !magic[3] || magic[3] > 1 + MOST_ROW_AXES)
        return REFUSE("%s is not an IDX file of 1 to %d dimensions", file->path, 1 + MOST_ROW_AXES);
    file->shape.axes = magic[3] - 1U;
    return STATUS_OK;
}

static status add_file(idx_table *idx, const char *path, const char *name)
{
    idx_file *file = &idx->files[idx->table.names.count];
    field f = {.name = name, .width = 1};
    file->path = path;
    TRY(stream_open(path, NULL, &file->stream));
    TRY(read_type(file, &f));
    TRY(read_extent(file, &f.rows));
    for (size_t axis = 0; axis < file->shape.axes; axis++) {
        TRY(read_extent(file, &file->shape.extent[axis]));
        f.width *= file->shape.extent[axis];
        if (f.width > MOST_ROW_VALUES)
            return REFUSE("%s is past the limit of %d values in a row", path, MOST_ROW_VALUES);
    }
    file->row_bytes = f.width * file->value_bytes;
    idx->capacity = size_clamp(BATCH_BYTES / file->row_bytes, 1, idx->capacity);
    TRY(pool_allocate(&idx->table.memory, &file->batch, idx->capacity, file->row_bytes));
    return table_add_field(&idx->table, f);
}

static status idx_open(table *t, const table_request *request)
{
    idx_table *idx = (idx_table *)t;
    const char *labels = request->options->labels;
    t->is_arrays = true;
    idx->capacity = BATCH_BYTES;
    TRY(add_file(idx, t->path, "x"));
    if (!labels)
        return STATUS_OK;
    TRY(add_file(idx, labels, "y"));
    if (t->fields[0].rows != t->fields[1].rows)
        return REFUSE("%s has %zu images but %s has %zu labels; give the two files of one set",
                      t->path, t->fields[0].rows, labels, t->fields[1].rows);
    if (idx->files[1].shape.axes > idx->files[0].shape.axes)
        return REFUSE("%s holds the labels and %s the images; swap them", t->path, labels);
    return STATUS_OK;
}

static void reverse_bytes(char *values, size_t size, size_t value_bytes)
{
    for (char *value = values; value_bytes > 1 && value < values + size; value += value_bytes)
        for (char *low = value, *high = value + value_bytes - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
}

/* Reading on to the end also makes zlib verify its checksum. */
static status check_end(const idx_file *file)
{
    char more[4];
    size_t count = 0;
    TRY(stream_read(file->stream, more, sizeof more, &count));
    return count ? REFUSE("%s is damaged: it holds more than its IDX header promises", file->path)
                 : STATUS_OK;
}

static status idx_advance(table *t, size_t most)
{
    idx_table *idx = (idx_table *)t;
    t->count = size_min(most, idx->capacity);
    for (const idx_file *file = idx->files; file < idx->files + t->names.count; file++) {
        TRY(read_exactly(file, file->batch, t->count * file->row_bytes));
        if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
            reverse_bytes(file->batch, t->count * file->row_bytes, file->value_bytes);
        if (t->first + t->count == t->rows)
            TRY(check_end(file));
    }
    return STATUS_OK;
}

static void idx_numbers(table *t, size_t index, double *to, size_t stride)
{
    const idx_file *file = &((idx_table *)t)->files[index];
    stored_rows rows = {file->batch, file->row_bytes, t->count};
    values_widen(t->fields[index].type, rows, t->fields[index].width, to, stride);
}

static span idx_text(table *t, size_t index, size_t row)
{
    const idx_file *file = &((idx_table *)t)->files[index];
    const char *value = file->batch + row * file->row_bytes;
    return values_text(t->fields[index].type, file->value_bytes, value, t->room);
}

static void idx_close(table *t)
{
    stream_close(((idx_table *)t)->files[0].stream);
    stream_close(((idx_table *)t)->files[1].stream);
}

const table_reader idx_reader = {.size = sizeof(idx_table),
                                 .knows_rows = true,
                                 .open = idx_open,
                                 .advance = idx_advance,
                                 .numbers = idx_numbers,
                                 .text = idx_text,
                                 .close = idx_close};

row_shape idx_shape(const table *t, size_t index)
{
    return ((const idx_table *)t)->files[index].shape;
}

const void *idx_batch(const table *t, size_t index)
{
    return ((const idx_table *)t)->files[index].batch;
}
