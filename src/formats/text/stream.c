/* Reads through zlib, and through iconv where the text is not UTF-8. */
#include "formats/text/stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/sizes.h"

enum { BUFFER_BYTES = 64 << 10, LONGEST_READ = 1 << 30, GZIP_WINDOW = 16 + MAX_WBITS };

/* Many streams are opened only for their signature. */
enum { FIRST_BYTES = 4096 };

static const unsigned char GZIP_SIGNATURE[] = {0x1f, 0x8b};

struct stream {
    const char *path, *encoding;
    FILE *file;
    size_t size;            /* 0 for a pipe */
    size_t end;             /* the byte at which to stop, or 0 */
    size_t taken, unpacked; /* bytes from the file, and bytes that they have given */

    bool is_gzip, member_ended;
    z_stream zip; /* whose input is in `ahead`, even for a plain file */
    unsigned char ahead[BUFFER_BYTES];

    iconv_t decoder;
    char *undecoded;
    size_t waiting, capacity;
};

static status read_file(stream *s, void *bytes, size_t most, size_t *count)
{
    most = s->end ? size_min(most, s->end - s->taken) : most;
    s->taken += *count = fread(bytes, 1, most, s->file);
    return ferror(s->file) ? REFUSE("cannot read %s: %s", s->path, strerror(errno)) : STATUS_OK;
}

static status read_ahead(stream *s, size_t most)
{
    size_t count = 0;
    TRY(read_file(s, s->ahead, most, &count));
    s->zip.next_in = s->ahead;
    s->zip.avail_in = (unsigned)count;
    return STATUS_OK;
}

status stream_open(const char *path, const char *encoding, stream **opened)
{
    stream *s = *opened = calloc(1, sizeof *s);
    if (!s)
        return FAIL("out of memory");
    s->path = path;
    struct stat about;
    if (stat(path, &about) || !(s->file = fopen(path, "re")))
        return REFUSE("cannot read %s: %s", path, strerror(errno));
    s->size = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
    TRY(read_ahead(s, FIRST_BYTES));
    s->is_gzip = memcmp(s->ahead, GZIP_SIGNATURE, sizeof GZIP_SIGNATURE) == 0;
    if (s->is_gzip && inflateInit2(&s->zip, GZIP_WINDOW) != Z_OK)
        return FAIL("out of memory");
    return encoding ? stream_decode(s, encoding, span_of("")) : STATUS_OK;
}

status stream_decode(stream *s, const char *encoding, span returned)
{
    if ((s->decoder = iconv_open("UTF-8", encoding)) == (iconv_t)-1)
        return REFUSE("--encoding %s is not known here; `iconv --list` shows those that are",
                      encoding);
    s->encoding = encoding;
    TRY(RESERVE(s->undecoded, s->capacity, returned.length + BUFFER_BYTES));
    memcpy(s->undecoded, returned.start, s->waiting = returned.length);
    return STATUS_OK;
}

static status refuse_gzip(const stream *s, const char *fault)
{
    return REFUSE("%s is a gzip file that is %s; copy or download it again", s->path, fault);
}

/* A member may be followed by another, or by zeros that fill a block. zlib's gzread would pass
 * over anything else in silence. */
static status unpack_some(stream *s)
{
    if (s->member_ended && !*s->zip.next_in) {
        s->zip.next_in++;
        s->zip.avail_in--;
        return STATUS_OK;
    }
    if (s->member_ended && *s->zip.next_in != GZIP_SIGNATURE[0])
        return REFUSE("%s goes on after its gzip data, at byte %zu; compress what was appended too",
                      s->path, s->taken - s->zip.avail_in);
    if (s->member_ended)
        inflateReset(&s->zip);
    int result = inflate(&s->zip, Z_NO_FLUSH);
    s->member_ended = result == Z_STREAM_END;
    return result == Z_OK || s->member_ended ? STATUS_OK : refuse_gzip(s, "damaged");
}

static status read_gzip(stream *s, char *bytes, size_t most, size_t *count)
{
    s->zip.next_out = (unsigned char *)bytes;
    s->zip.avail_out = (unsigned)size_min(most, LONGEST_READ);
    while (s->zip.avail_out) {
        if (!s->zip.avail_in)
            TRY(read_ahead(s, sizeof s->ahead));
        if (!s->zip.avail_in && !s->member_ended)
            return refuse_gzip(s, "cut short");
        if (!s->zip.avail_in)
            break;
        TRY(unpack_some(s));
    }
    *count = (size_t)((char *)s->zip.next_out - bytes);
    return STATUS_OK;
}

static status read_plain(stream *s, char *bytes, size_t most, size_t *count)
{
    size_t ahead = size_min(most, s->zip.avail_in);
    memcpy(bytes, s->zip.next_in, ahead);
    s->zip.next_in += ahead;
    s->zip.avail_in -= (unsigned)ahead;
    TRY(read_file(s, bytes + ahead, most - ahead, count));
    *count += ahead;
    return STATUS_OK;
}

static status read_bytes(stream *s, char *bytes, size_t most, size_t *count)
{
    TRY(s->is_gzip ? read_gzip(s, bytes, most, count) : read_plain(s, bytes, most, count));
    s->unpacked += *count;
    return STATUS_OK;
}

/* A decoder may hold a letter back in case an accent follows, so it is flushed at the end. */
static status read_decoded(stream *s, char *bytes, size_t most, size_t *count)
{
    size_t room = most, added = 0;
    do {
        TRY(read_bytes(s, s->undecoded + s->waiting, s->capacity - s->waiting, &added));
        s->waiting += added;
        char *in = s->undecoded;
        bool stopped = iconv(s->decoder, &in, &s->waiting, &bytes, &room) == (size_t)-1;
        if (stopped && (errno == EILSEQ || (errno == EINVAL && !added && room == most)))
            return REFUSE("%s is not valid %s text at byte %zu; check --encoding", s->path,
                          s->encoding, s->unpacked - s->waiting);
        memmove(s->undecoded, in, s->waiting);
    } while (room == most && added);
    if (room == most)
        iconv(s->decoder, NULL, NULL, &bytes, &room);
    *count = most - room;
    return STATUS_OK;
}

status stream_read(stream *s, char *bytes, size_t most, size_t *count)
{
    return s->encoding ? read_decoded(s, bytes, most, count) : read_bytes(s, bytes, most, count);
}

bool stream_can_seek(const stream *s)
{
    return s->size && !s->is_gzip && !s->encoding;
}

status stream_seek(stream *s, size_t byte)
{
    s->taken = byte;
    return fseeko(s->file, (off_t)byte, SEEK_SET)
               ? REFUSE("cannot read %s: %s", s->path, strerror(errno))
               : STATUS_OK;
}

void stream_end_at(stream *s, size_t byte)
{
    s->end = byte;
}

size_t stream_position(const stream *s)
{
    return s->taken;
}

double stream_fraction(const stream *s)
{
    return s->size ? (double)(s->taken - s->zip.avail_in) / (double)s->size : 0;
}

void stream_close(stream *s)
{
    if (!s)
        return;
    if (s->file)
        fclose(s->file);
    if (s->is_gzip)
        inflateEnd(&s->zip);
    if (s->encoding)
        iconv_close(s->decoder);
    free(s->undecoded);
    free(s);
}
