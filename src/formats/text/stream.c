/* Reads through zlib, and through iconv where the text is not UTF-8. */
#include "formats/text/stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/sizes.h"

enum { BUFFER_BYTES = 64 << 10, LONGEST_READ = 1 << 30 };

struct stream {
    const char *path, *encoding;
    gzFile file;
    double size; /* 0 for a pipe */
    iconv_t decoder;
    size_t waiting;
    char undecoded[BUFFER_BYTES];
};

status stream_open(const char *path, const char *encoding, stream **opened)
{
    stream *s = *opened = calloc(1, sizeof *s);
    if (!s)
        return FAIL("out of memory");
    s->path = path;
    struct stat about;
    if (stat(path, &about) || !(s->file = gzopen(path, "rbe")))
        return REFUSE("cannot read %s: %s", path, strerror(errno));
    s->size = S_ISREG(about.st_mode) ? (double)about.st_size : 0;
    gzbuffer(s->file, BUFFER_BYTES);
    if (encoding && (s->decoder = iconv_open("UTF-8", encoding)) == (iconv_t)-1)
        return REFUSE("--encoding %s is not known here; `iconv --list` shows those that are",
                      encoding);
    s->encoding = encoding;
    return STATUS_OK;
}

static status read_bytes(stream *s, char *bytes, size_t most, size_t *count)
{
    int read = gzread(s->file, bytes, (unsigned)size_min(most, LONGEST_READ)), error = Z_OK;
    gzerror(s->file, &error);
    if (error == Z_ERRNO)
        return REFUSE("cannot read %s: %s", s->path, strerror(errno));
    if (read < 0 || error != Z_OK)
        return REFUSE("%s is a gzip file that is %s; copy or download it again", s->path,
                      error == Z_BUF_ERROR ? "cut short" : "damaged");
    *count = (size_t)read;
    return STATUS_OK;
}

static status read_decoded(stream *s, char *bytes, size_t most, size_t *count)
{
    size_t room = most, added = 0;
    do {
        TRY(read_bytes(s, s->undecoded + s->waiting, BUFFER_BYTES - s->waiting, &added));
        s->waiting += added;
        char *in = s->undecoded;
        bool stopped = iconv(s->decoder, &in, &s->waiting, &bytes, &room) == (size_t)-1;
        if (stopped && (errno == EILSEQ || (errno == EINVAL && !added)))
            return REFUSE("%s is not valid %s text at byte %lld; check --encoding", s->path,
                          s->encoding, (long long)gztell(s->file) - (long long)s->waiting);
        memmove(s->undecoded, in, s->waiting);
    } while (room == most && added);
    *count = most - room;
    return STATUS_OK;
}

status stream_read(stream *s, char *bytes, size_t most, size_t *count)
{
    return s->encoding ? read_decoded(s, bytes, most, count) : read_bytes(s, bytes, most, count);
}

double stream_fraction(const stream *s)
{
    return s->size > 0 ? (double)gzoffset(s->file) / s->size : 0;
}

void stream_close(stream *s)
{
    if (s && s->file)
        gzclose(s->file);
    if (s && s->encoding)
        iconv_close(s->decoder);
    free(s);
}
