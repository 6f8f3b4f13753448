/* The cache file of one rank. */
#include "train/rows/row_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"

/* The folder may be the user's too, so these make a name that no other file has. */
#define PREFIX "rows-"
#define SUFFIX ".ffnn"

enum { PAGE = 4096, MOST_PIECES = 1024, MOST_HEAD_BYTES = 1 << 30, DAMAGED = EBADMSG };

status row_file_name(row_file *f, const char *folder, size_t rank)
{
    f->folder = folder;
    TRY(pool_format(&f->memory, &f->name, PREFIX "%zu" SUFFIX, rank));
    return pool_format(&f->memory, &f->path, "%s/%s", folder, f->name);
}

static size_t sum_bytes(const row_file *f)
{
    return f->header.sum_count * sizeof *f->sums;
}

static size_t shard_start(const row_file *f)
{
    return round_up(sizeof f->header + f->header.statistics_bytes + sum_bytes(f), PAGE);
}

static size_t file_end(const row_file *f)
{
    return shard_start(f) + f->header.shard_bytes + f->header.scored_bytes;
}

static uint64_t checksum(const row_file *f)
{
    uint64_t hash = hash_words(0, &f->header, offsetof(row_file_header, check) / sizeof hash);
    hash = hash_words(hash, f->statistics.bytes, f->statistics.size / sizeof hash);
    return hash_words(hash, f->sums, f->header.sum_count);
}

/* Of the bytes that lie at `offset` in the file. Each word is weighed by its place, so pieces add
 * up in any order, and the places that no row fills count for nothing. */
static uint64_t sum_of(const void *bytes, size_t size, size_t offset)
{
    const uint32_t step = 2 * 0x9e3779b9U; /* even, so every weight is odd */
    uint32_t weight = (uint32_t)(offset / sizeof weight) * step + 1;
    uint64_t sum = 0;
    for (size_t i = 0; i < size / sizeof weight; i++, weight += step) {
        uint32_t word = 0;
        memcpy(&word, (const char *)bytes + i * sizeof word, sizeof word);
        sum += (uint64_t)word * weight;
    }
    return sum;
}

static void account(uint64_t *sum, bool writes, size_t offset, const void *bytes, size_t size)
{
    uint64_t piece = sum_of(bytes, size, offset);
    *sum += writes ? piece : -piece;
}

static bool move_head(row_file *f, bool writes)
{
    struct iovec head[] = {{&f->header, sizeof f->header},
                           {f->statistics.bytes, f->statistics.size},
                           {f->sums, sum_bytes(f)}};
    return scratch_move(f->descriptor, writes, 0, head, COUNT_OF(head));
}

static bool read_head(row_file *f, uint64_t source_key)
{
    struct stat about;
    if (!scratch_move_one(f->descriptor, false, 0, &f->header, sizeof f->header) ||
        f->header.source_key != source_key || f->header.statistics_bytes > MOST_HEAD_BYTES ||
        f->header.sum_count > MOST_HEAD_BYTES / sizeof *f->sums || fstat(f->descriptor, &about) ||
        (size_t)about.st_size != file_end(f))
        return false;
    f->statistics.size = f->header.statistics_bytes;
    return ALLOCATE(&f->memory, f->statistics.bytes, f->statistics.size) == STATUS_OK &&
           ALLOCATE(&f->memory, f->sums, f->header.sum_count) == STATUS_OK && move_head(f, false) &&
           f->header.check == checksum(f);
}

static void open_direct(row_file *f)
{
    f->direct = open(f->path, O_RDONLY | O_DIRECT | O_CLOEXEC);
}

bool row_file_open(row_file *f, uint64_t source_key)
{
    row_file_close(f);
    f->descriptor = open(f->path, O_RDONLY | O_CLOEXEC);
    f->is_open = f->descriptor >= 0;
    if (f->is_open && !read_head(f, source_key))
        row_file_close(f);
    if (f->is_open)
        open_direct(f);
    return f->is_open;
}

static status cannot_write(const row_file *f)
{
    return FAIL("cannot write %s, %.0f MB of rows that do not fit in memory: %s; give a larger "
                "--memory, more ranks, or an --out with room",
                f->path, (double)file_end(f) / 1e6, strerror(errno));
}

status row_file_cannot_read(const row_file *f, int error)
{
    if (error == DAMAGED && unlink(f->path) == 0)
        return FAIL("%s was damaged, and has been removed. Run the same command to go on", f->path);
    return FAIL("cannot read %s: %s. Remove it, and run the same command to go on", f->path,
                strerror(error));
}

static status cannot_move(const row_file *f, bool writes)
{
    return writes ? cannot_write(f) : row_file_cannot_read(f, errno);
}

status row_file_begin(row_file *f, size_t spare)
{
    row_file_close(f);
    f->header.sum_count = f->order.slabs + 1;
    TRY(ALLOCATE(&f->memory, f->sums, f->header.sum_count));
    if (!file_make_folders(f->folder))
        return cannot_write(f);
    atomic_file_sweep(f->folder, f->name);
    unlink(f->path);
    TRY(atomic_file_begin(&f->draft, f->path));
    f->descriptor = open(f->draft.draft, O_RDWR | O_CLOEXEC);
    f->is_open = f->descriptor >= 0;
    return f->is_open && scratch_extend(f->descriptor, file_end(f) + spare) &&
                   ftruncate(f->descriptor, (off_t)file_end(f)) == 0
               ? STATUS_OK
               : cannot_write(f);
}

status row_file_commit(row_file *f)
{
    f->header.check = checksum(f);
    if (!move_head(f, true) || fsync(f->descriptor))
        return cannot_write(f);
    TRY(atomic_file_commit(&f->draft));
    open_direct(f);
    f->is_new = true;
    return STATUS_OK;
}

/* Where a stratum's row is, if it is number `at` once the stratum is rotated. */
static size_t offset_of(const row_file *f, size_t stratum, size_t at)
{
    const batch_order *b = &f->order;
    size_t place = at / b->block * batch_order_slab_rows(b) +
                   (stratum - b->strata.begin) * b->block + at % b->block;
    return shard_start(f) + place * f->stride * sizeof(float);
}

/* Gathers pieces of memory that are neighbours in the file, to move them in one call. */
typedef struct {
    const row_file *file;
    bool writes;
    range rows;
    float *values;
    range run; /* of the file's bytes */
    struct iovec pieces[MOST_PIECES];
    size_t count;
    uint64_t *sum; /* of the slab that they are in */
} mover;

static bool finish_run(mover *m)
{
    size_t count = m->count, offset = m->run.begin;
    struct iovec spent[MOST_PIECES];
    memcpy(spent, m->pieces, count * sizeof *spent);
    m->count = 0;
    if (!scratch_move(m->file->descriptor, m->writes, offset, spent, count))
        return false;
    for (const struct iovec *p = m->pieces; p < m->pieces + count; offset += p++->iov_len)
        account(m->sum, m->writes, offset, p->iov_base, p->iov_len);
    return true;
}

/* `rows` lie together in the file from `offset` on. Only those among the mover's are moved. */
static bool add_piece(mover *m, range rows, size_t offset)
{
    size_t stride = m->file->stride, row_bytes = stride * sizeof(float);
    size_t begin = size_max(rows.begin, m->rows.begin), end = size_min(rows.end, m->rows.end);
    if (begin >= end)
        return true;
    offset += (begin - rows.begin) * row_bytes;
    if ((offset != m->run.end || m->count == MOST_PIECES) && !finish_run(m))
        return false;
    m->run = (range){m->count ? m->run.begin : offset, offset + (end - begin) * row_bytes};
    m->pieces[m->count++] =
        (struct iovec){m->values + (begin - m->rows.begin) * stride, (end - begin) * row_bytes};
    return true;
}

/* A block may wrap round the end of its stratum. */
static bool add_block(mover *m, size_t stratum, size_t slab)
{
    const batch_order *b = &m->file->order;
    stratum_rows s = batch_order_stratum(b, stratum);
    size_t length = range_length(s.rows), end = size_min((slab + 1) * b->block, length);
    for (size_t at = slab * b->block, count = 0; at < end; at += count) {
        size_t row = s.rows.begin + (at + s.rotation) % length;
        count = size_min(end - at, s.rows.end - row);
        if (!add_piece(m, (range){row, row + count}, offset_of(m->file, stratum, at)))
            return false;
    }
    return true;
}

status row_file_move_rows(const row_file *f, bool writes, range rows, float *values)
{
    if (range_length(rows) == 0)
        return STATUS_OK;
    mover m = {f, writes, rows, .values = values};
    size_t first = batch_order_stratum_of(&f->order, rows.begin);
    size_t last = batch_order_stratum_of(&f->order, rows.end - 1);
    for (size_t slab = 0; slab < f->order.slabs; slab++) {
        m.sum = &f->sums[slab];
        for (size_t stratum = first; stratum <= last; stratum++)
            if (!add_block(&m, stratum, slab))
                return cannot_move(f, writes);
        if (!finish_run(&m))
            return cannot_move(f, writes);
    }
    return STATUS_OK;
}

status row_file_move_scored(const row_file *f, bool writes, holdout *h)
{
    size_t rows = f->header.scored_bytes / holdout_row_bytes(h->model);
    if (rows == 0)
        return STATUS_OK;
    if (!writes) {
        TRY(holdout_reserve(h, rows));
        h->count = rows;
        h->unusable = f->header.unusable;
    }
    size_t offset = shard_start(f) + f->header.shard_bytes;
    for (size_t part = 0; part < HOLDOUT_PARTS; part++) {
        size_t size = holdout_part_bytes(h->model, part);
        for (size_t row = 0, count = 0; row < rows; row += count, offset += count * size) {
            count = size_min(rows - row, holdout_stretch(h));
            char *bytes = (char *)h->stores[part].bytes + row * size;
            if (!scratch_move_one(f->descriptor, writes, offset, bytes, count * size))
                return cannot_move(f, writes);
            account(&f->sums[f->order.slabs], writes, offset, bytes, count * size);
            holdout_rest(h);
        }
    }
    return STATUS_OK;
}

bool row_file_was_intact(const row_file *f, bool has_read_slabs)
{
    for (size_t i = has_read_slabs ? 0 : f->order.slabs; i <= f->order.slabs; i++)
        if (f->sums[i])
            return false;
    return true;
}

/* A slab that has passed through the system's cache, and is gone from it, would not stay this time.
 */
bool row_file_read_slab(const row_file *f, size_t slab, float *values)
{
    size_t offset = offset_of(f, f->order.strata.begin, slab * f->order.block);
    size_t size = batch_order_slab_rows(&f->order) * f->stride * sizeof *values;
    bool has_passed = f->is_new || f->sums[slab] == 0;
    bool is_direct = f->direct > 0 && has_passed && !scratch_is_cached(f->descriptor, offset, size);
    if (!(is_direct ? scratch_read_past_cache(f->descriptor, f->direct, offset, values, size)
                    : scratch_move_one(f->descriptor, false, offset, values, size)))
        return false;
    if (f->sums[slab])
        account(&f->sums[slab], false, offset, values, size);
    errno = DAMAGED;
    return f->sums[slab] == 0;
}

bool row_file_read_row(const row_file *f, size_t stratum, size_t row, float *values)
{
    stratum_rows s = batch_order_stratum(&f->order, stratum);
    size_t length = range_length(s.rows), at = (row - s.rows.begin + length - s.rotation) % length;
    return scratch_move_one(f->descriptor, false, offset_of(f, stratum, at), values,
                            f->stride * sizeof *values);
}

void row_file_close(row_file *f)
{
    if (f->is_open)
        close(f->descriptor);
    if (f->direct > 0)
        close(f->direct);
    f->direct = 0;
    f->is_open = f->is_new = false;
    atomic_file_abandon(&f->draft);
}

void row_file_free(row_file *f)
{
    row_file_close(f);
    pool_free(&f->memory);
}

void row_file_clear(const char *folder, size_t first)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *e = readdir(entries); e; e = readdir(entries)) {
        span name = span_of(e->d_name);
        char *end = NULL;
        if (span_take(&name, PREFIX) && is_digit(*name.start) &&
            strtoull(name.start, &end, 10) >= first && strncmp(end, SUFFIX, strlen(SUFFIX)) == 0)
            unlinkat(dirfd(entries), e->d_name, 0);
    }
    closedir(entries);
    if (first == 0)
        rmdir(folder);
}
