/* Writes predictions as CSV that a spreadsheet can open safely. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "evaluate/predictions_writer.h"
#include "store/file.h"

enum { BUFFER_BYTES = 256 << 10, THREADED_FROM_NUMBERS = 2048 };

typedef struct {
    predictions base;
    FILE *file;
    atomic_file place;
    char delimiter;
    names header;
    char *numbers; /* for each row, `room` bytes for its outputs as text */
    size_t *lengths;
    size_t room;
} csv_writer;

static status write_failure(const csv_writer *w)
{
    const char *path = w->base.layout.path;
    return FAIL("cannot write %s: %s", path ? path : "the output", strerror(errno));
}

static bool is_one_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/* Signs alone, such as + or +/-, have nothing to work on. */
static bool looks_like_formula(span text)
{
    span trimmed = span_trim(text);
    size_t signs = 0;
    while (signs < trimmed.length && is_one_of(trimmed.start[signs], "=+-@/"))
        signs++;
    return signs < trimmed.length && is_one_of(*trimmed.start, "=+-@") &&
           isnan(number_read(trimmed, '.')) && isnan(number_read(trimmed, ','));
}

/* An apostrophe makes a spreadsheet take the rest as text. */
static void write_text(const csv_writer *w, span text)
{
    bool needs_quotes = span_trim(text).length < text.length;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.start[i];
        needs_quotes |= c == ',' || c == ';' || c == '"' || (c >= '\t' && c <= '\r');
    }
    if (needs_quotes)
        putc_unlocked('"', w->file);
    if (looks_like_formula(text))
        putc_unlocked('\'', w->file);
    for (size_t i = 0; i < text.length; i++) {
        if (text.start[i] == '"')
            putc_unlocked('"', w->file);
        putc_unlocked(text.start[i], w->file);
    }
    if (needs_quotes)
        putc_unlocked('"', w->file);
}

/* Only an ordinary file is replaced: a device or a pipe is written to. */
static status open_file(csv_writer *w)
{
    const char *path = w->base.layout.path;
    if (!path || file_same(path, "/dev/stdout")) {
        /* `stdout` spells out control characters, as a terminal needs. Data must be exact. */
        w->file = isatty(STDOUT_FILENO) ? stdout : fdopen(dup(STDOUT_FILENO), "w");
        return w->file ? STATUS_OK : write_failure(w);
    }
    struct stat about;
    if (stat(path, &about) || S_ISREG(about.st_mode) || S_ISDIR(about.st_mode)) {
        TRY(atomic_file_begin(&w->place, path));
        path = w->place.draft;
    }
    char *buffer = NULL;
    TRY(ALLOCATE(&w->base.memory, buffer, BUFFER_BYTES));
    if (!(w->file = fopen(path, "we")))
        return write_failure(w);
    setvbuf(w->file, buffer, _IOFBF, BUFFER_BYTES);
    return STATUS_OK;
}

/* Names a deviation's column NAME_std, with a further _std for as long as that name is taken. */
static status name_deviation(csv_writer *w, const char *name)
{
    do
        TRY(pool_format(&w->base.memory, &name, "%s_std", name));
    while (names_find(w->base.labels, name) != NAME_ABSENT ||
           names_find(&w->header, name) != NAME_ABSENT);
    return names_add(&w->header, name);
}

static status write_header(csv_writer *w)
{
    predictions *p = &w->base;
    bool has_classes = p->task == TASK_CLASSIFICATION;
    const char *name = NULL;
    if (has_classes)
        TRY(names_add(&w->header, "prediction"));
    for (size_t i = 0; i < p->labels->count; i++) {
        TRY(pool_format(&p->memory, &name, "%s%s", has_classes ? "p_" : "", p->labels->items[i]));
        TRY(names_add(&w->header, name));
        if (p->layout.has_deviations)
            TRY(name_deviation(w, name));
    }
    size_t outputs = w->header.count;
    for (size_t k = 0; k < p->layout.kept_count; k++)
        TRY(predictions_name_kept(p, k, &w->header, &name));
    for (size_t i = 0; i < w->header.count; i++) { /* the kept columns come first */
        write_text(w, span_of(w->header.items[(outputs + i) % w->header.count]));
        putc_unlocked(i + 1 < w->header.count ? w->delimiter : '\n', w->file);
    }
    return STATUS_OK;
}

static status csv_open(predictions *p)
{
    csv_writer *w = (csv_writer *)p;
    w->delimiter = predictions_path_ends(p, ".tsv") ? '\t' : ',';
    w->room = p->labels->count * (p->layout.has_deviations ? 2 : 1) * NUMBER_SIZE;
    TRY(ALLOCATE(&p->memory, w->numbers, p->layout.most_rows * w->room));
    TRY(ALLOCATE(&p->memory, w->lengths, p->layout.most_rows));
    TRY(open_file(w));
    return write_header(w);
}

/* Probabilities are floats. Values need more digits, as they may vary little about a large mean. */
static void format_numbers(csv_writer *w, const double *outputs, size_t count)
{
    size_t width = w->base.labels->count;
    int digits = w->base.task == TASK_REGRESSION ? DBL_DIG : FLT_DECIMAL_DIG;
#pragma omp parallel for if (count * width >= THREADED_FROM_NUMBERS)
    for (size_t row = 0; row < count; row++) {
        char *start = w->numbers + row * w->room, *at = start;
        for (size_t i = 0; i < width; i++) {
            at = number_write(at, outputs[row * width + i], digits);
            if (w->base.deviations) {
                *at++ = w->delimiter;
                at = number_write(at, w->base.deviations[row * width + i], digits);
            }
            *at++ = i + 1 < width ? w->delimiter : '\n';
        }
        w->lengths[row] = (size_t)(at - start);
    }
}

static status csv_write(predictions *p, const double *outputs, size_t count)
{
    csv_writer *w = (csv_writer *)p;
    size_t width = p->labels->count;
    format_numbers(w, outputs, count);
    for (size_t row = 0; row < count; row++) {
        for (size_t k = 0; k < p->layout.kept_count; k++) {
            write_text(w, dataset_kept_text(p->layout.source, k, row));
            putc_unlocked(w->delimiter, w->file);
        }
        if (p->task == TASK_CLASSIFICATION) {
            write_text(w, span_of(p->labels->items[likeliest_class(outputs + row * width, width)]));
            putc_unlocked(w->delimiter, w->file);
        }
        fwrite_unlocked(w->numbers + row * w->room, 1, w->lengths[row], w->file);
    }
    return ferror(w->file) ? write_failure(w) : STATUS_OK;
}

static bool close_file(csv_writer *w)
{
    FILE *file = w->file;
    w->file = NULL;
    return !file || (file == stdout ? fflush(file) : fclose(file)) == 0;
}

static status csv_commit(predictions *p)
{
    csv_writer *w = (csv_writer *)p;
    if (!close_file(w))
        return write_failure(w);
    return w->place.draft[0] ? atomic_file_commit(&w->place) : STATUS_OK;
}

static void csv_close(predictions *p)
{
    csv_writer *w = (csv_writer *)p;
    close_file(w);
    atomic_file_abandon(&w->place);
    names_free(&w->header);
}

const predictions_writer csv_predictions = {sizeof(csv_writer), csv_open, csv_write, csv_commit,
                                            csv_close};
