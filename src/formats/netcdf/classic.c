/* Finds how long a netCDF-3 file should be. netCDF-C does not tell where its variables lie, so
 * this goes through the header, which is big-endian and padded to four bytes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/netcdf/file.h"

typedef struct {
    FILE *file;
    double size;       /* of the file. Doubles cannot overflow, and are exact for any real file. */
    size_t count_size; /* bytes in a count: 8 in the 64-bit data format */
    size_t place_size; /* and in a place in the file */
    bool is_short;
    double *lengths; /* of the dimensions; 0 for the records' */
    size_t dimension_count, capacity;

    double fixed_end;                                 /* of the last variable without records */
    double first_record_end, record_size, last_slice; /* of those with records */
    size_t record_variables;
} header;

static double read_number(header *h, size_t size)
{
    unsigned char bytes[8] = {0};
    h->is_short |= fread(bytes, 1, size, h->file) < size;
    double number = 0;
    for (size_t i = 0; i < size; i++)
        number = number * 256 + bytes[i];
    return number;
}

/* Whatever is counted takes a byte at least. */
static size_t read_count(header *h)
{
    double count = read_number(h, h->count_size);
    h->is_short |= count > h->size;
    return h->is_short ? 0 : (size_t)count;
}

static size_t read_type_size(header *h)
{
    /* Indexed by nc_type. */
    static const size_t sizes[] = {1, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    return sizes[size_min((size_t)read_number(h, 4), COUNT_OF(sizes) - 1)];
}

static void skip_values(header *h, size_t size)
{
    h->is_short |= fseeko(h->file, (off_t)round_up(read_count(h) * size, 4), SEEK_CUR) != 0;
}

static size_t read_list_length(header *h)
{
    read_number(h, 4); /* the tag that says what is listed */
    return read_count(h);
}

static void skip_attributes(header *h)
{
    for (size_t left = read_list_length(h); left && !h->is_short; left--) {
        skip_values(h, 1);
        skip_values(h, read_type_size(h));
    }
}

static void measure_variable(header *h)
{
    skip_values(h, 1);
    double bytes = 1;
    bool has_records = false;
    for (size_t left = read_count(h); left && !h->is_short; left--) {
        size_t id = read_count(h);
        double length = id < h->dimension_count ? h->lengths[id] : 1;
        has_records |= length == 0;
        bytes *= length ? length : 1;
    }
    skip_attributes(h);
    bytes *= (double)read_type_size(h);
    read_number(h, h->count_size); /* its size, which is capped for a large variable */
    double end = read_number(h, h->place_size) + bytes;
    if (!has_records) {
        h->fixed_end = fmax(h->fixed_end, end);
        return;
    }
    h->first_record_end = fmax(h->first_record_end, end);
    h->record_size += ceil(bytes / 4) * 4;
    h->last_slice = bytes;
    h->record_variables++;
}

static status measure_file(header *h, const char *path, double *needed)
{
    char signature[4] = "";
    if (fread(signature, 1, 4, h->file) < 4 || memcmp(signature, "CDF", 3) != 0)
        return REFUSE("%s is netCDF inside gzip; unpack it with gunzip", path);
    h->count_size = signature[3] == 5 ? 8 : 4;
    h->place_size = signature[3] == 1 ? 4 : 8;
    double records = read_number(h, h->count_size);
    for (size_t left = read_list_length(h); left && !h->is_short; left--) {
        TRY(RESERVE(h->lengths, h->capacity, h->dimension_count + 1));
        skip_values(h, 1);
        h->lengths[h->dimension_count++] = read_number(h, h->count_size);
    }
    skip_attributes(h);
    for (size_t left = read_list_length(h); left && !h->is_short; left--)
        measure_variable(h);
    double stride = h->record_variables == 1 ? h->last_slice : h->record_size; /* one is unpadded */
    *needed = fmax(h->fixed_end, records ? h->first_record_end + (records - 1) * stride : 0);
    return STATUS_OK;
}

status netcdf_check_length(int descriptor, const char *path)
{
    struct stat about;
    header h = {0};
    if (fstat(descriptor, &about) || !(h.file = fopen(netcdf_local_name(descriptor).text, "rbe")))
        return REFUSE("cannot open %s", path);
    h.size = (double)about.st_size;
    double needed = 0;
    status s = measure_file(&h, path, &needed);
    fclose(h.file);
    free(h.lengths);
    if (s == STATUS_OK && h.is_short)
        return REFUSE("%s is cut short or damaged in its header; copy or write it again", path);
    if (s == STATUS_OK && needed > h.size)
        return REFUSE("%s is cut short: it has %.0f bytes of %.0f; copy or write it again", path,
                      h.size, needed);
    return s;
}
