/* A process's converted rows, in temporary files. */
#include "convert/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In the file of texts, this comes before `count` of one column's texts, each with a NUL. */
typedef struct {
    size_t column, count;
} heading;

static status cannot_write(const spool *s)
{
    return FAIL("cannot write %s: %s", s->output, strerror(errno));
}

static status open_draft(spool *s, size_t rank, FILE **file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%zu", s->output, rank);
    TRY(atomic_file_begin(&s->text_file, path));
    return (*file = fopen(s->text_file.draft, "r+e")) ? STATUS_OK : cannot_write(s);
}

status spool_open(spool *s, const char *output, size_t rank)
{
    spool_close(s);
    s->output = output;
    TRY(open_draft(s, rank, &s->values));
    atomic_file_abandon(&s->text_file); /* unlinks the values, and frees the name for the texts */
    return open_draft(s, rank, &s->texts);
}

status spool_add_values(spool *s, const double *values, size_t count)
{
    return fwrite(values, sizeof *values, count, s->values) == count ? STATUS_OK : cannot_write(s);
}

status spool_add_texts(spool *s, size_t column, span (*text_at)(void *context, size_t row),
                       void *context, size_t count)
{
    fwrite(&(heading){column, count}, sizeof(heading), 1, s->texts);
    for (size_t row = 0; row < count; row++) {
        span text = text_at(context, row);
        fwrite(text.start, 1, text.length, s->texts);
        putc('\0', s->texts);
    }
    return ferror(s->texts) ? cannot_write(s) : STATUS_OK;
}

/* Other nodes are sure to see a file's contents only once it is closed. */
status spool_rewind(spool *s)
{
    bool is_closed = fclose(s->texts) == 0;
    s->texts = NULL;
    return is_closed && fseeko(s->values, 0, SEEK_SET) == 0 ? STATUS_OK : cannot_write(s);
}

status spool_read_values(spool *s, double *values, size_t count)
{
    errno = EIO; /* for a file that ends too soon */
    return fread(values, sizeof *values, count, s->values) == count ? STATUS_OK : cannot_write(s);
}

typedef struct {
    FILE *file;
    char *text;
    size_t capacity;
    bool has_failed;
} text_reader;

static span next_text(void *context, size_t row)
{
    (void)row;
    text_reader *r = context;
    r->has_failed |= getdelim(&r->text, &r->capacity, '\0', r->file) <= 0;
    return span_of(r->has_failed ? "" : r->text);
}

status spool_pass_texts(const char *path, table_writer *to, const prepared_column *stored,
                        const progress *p)
{
    text_reader r = {.file = fopen(path, "re")};
    status s = STATUS_OK;
    for (heading h; !s && r.file && !r.has_failed && fread(&h, sizeof h, 1, r.file);) {
        s = table_writer_append_texts(to, stored[h.column].text, next_text, &r, h.count);
        if (s == STATUS_OK)
            s = progress_report(p, "converting", 1);
    }
    if (!s && (!r.file || r.has_failed || ferror(r.file)))
        s = FAIL("cannot read %s: %s", path, strerror(errno));
    if (r.file)
        fclose(r.file);
    free(r.text);
    return s;
}

void spool_close(spool *s)
{
    if (s->values)
        fclose(s->values);
    if (s->texts)
        fclose(s->texts);
    atomic_file_abandon(&s->text_file);
    *s = (spool){0};
}
