/* Puts a filter in front of the standard streams, so that no message can miss it. */
#include "cli/terminal.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "cli/wrap.h"

typedef struct {
    FILE *raw;
    unsigned char bytes[4]; /* of the character so far, which may span two writes */
    int count;
    bool wraps;
    char line[16 << 10]; /* so far, while it waits to be wrapped */
    size_t length;
} filter;

static filter output, errors;
static names whole_texts;

/* By a character's first byte; 0 if it cannot start one. */
static int length_of(unsigned char first)
{
    return first < 0x80   ? 1
           : first < 0xc2 ? 0
           : first < 0xe0 ? 2
           : first < 0xf0 ? 3
           : first < 0xf5 ? 4
                          : 0;
}

/* The controls but tab and line feed, and the marks that reorder a line. */
static bool is_control(unsigned code)
{
    return (code < ' ' && code != '\t' && code != '\n') || (code >= 0x7f && code < 0xa0) ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Lets out what there is of a line, as it is. */
static void release_line(filter *f)
{
    fwrite(f->line, 1, f->length, f->raw);
    f->length = 0;
}

static void fix_spaces(filter *f, span text)
{
    char *end = f->line + f->length;
    for (char *at = f->line; (at = memmem(at, (size_t)(end - at), text.start, text.length));)
        for (const char *past = at + text.length; at < past; at++)
            if (*at == ' ')
                *at = WRAP_FIXED_SPACE;
}

static void put(filter *f, const void *bytes, size_t count)
{
    if (!f->wraps || f->length + count > sizeof f->line) {
        release_line(f);
        fwrite(bytes, 1, count, f->raw);
    } else if (*(const char *)bytes == '\n') {
        for (size_t i = 0; i < whole_texts.count; i++)
            fix_spaces(f, span_of(whole_texts.items[i]));
        wrap_line(f->raw, (span){f->line, f->length});
        fputc('\n', f->raw);
        f->length = 0;
    } else {
        memcpy(f->line + f->length, bytes, count);
        f->length += count;
    }
}

/* JSON spells characters in the same way, and so keeps its meaning. */
static void put_character(filter *f)
{
    unsigned code = f->count == 1 ? f->bytes[0] : f->bytes[0] & 0x7fU >> f->count;
    for (int i = 1; i < f->count; i++)
        code = code << 6 | (f->bytes[i] & 0x3f);
    char spelt[16];
    if (is_control(code))
        put(f, spelt, (size_t)snprintf(spelt, sizeof spelt, "\\u%04x", code));
    else
        put(f, f->bytes, (size_t)f->count);
    f->count = 0;
}

static void put_stray_bytes(filter *f)
{
    char spelt[8];
    for (int i = 0; i < f->count; i++)
        put(f, spelt, (size_t)snprintf(spelt, sizeof spelt, "\\x%02x", f->bytes[i]));
    f->count = 0;
}

static ssize_t write_filtered(void *context, const char *text, size_t size)
{
    filter *f = context;
    for (size_t i = 0; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            put_stray_bytes(f);
        f->bytes[f->count++] = (unsigned char)text[i];
        if (!length_of(f->bytes[0]))
            put_stray_bytes(f);
        else if (f->count == length_of(f->bytes[0]))
            put_character(f);
    }
    bool failed = fflush(f->raw) || ferror(f->raw);
    clearerr(f->raw);
    return failed ? 0 : (ssize_t)size;
}

static FILE *protect(filter *f, FILE *raw, int buffering)
{
    FILE *filtered = fopencookie(f, "w", (cookie_io_functions_t){.write = write_filtered});
    if (!filtered)
        return raw;
    f->raw = raw;
    setvbuf(raw, NULL, _IOFBF, BUFSIZ);
    setvbuf(filtered, NULL, buffering, BUFSIZ);
    return filtered;
}

void terminal_protect(void)
{
    stdout = protect(&output, stdout, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    stderr = protect(&errors, stderr, _IONBF);
    errors.wraps = isatty(STDERR_FILENO);
}

void terminal_wrap_output(void)
{
    fflush(stdout);
    output.wraps = true;
}

status terminal_keep_whole(const char *text)
{
    span words = span_trim(span_of(text));
    return memchr(words.start, ' ', words.length) ? names_add(&whole_texts, text) : STATUS_OK;
}

void terminal_control(FILE *out, const char *sequence)
{
    filter *f = out == stdout ? &output : &errors;
    fflush(out);
    if (f->length) {
        release_line(f);
        fflush(f->raw);
    }
    dprintf(out == stdout ? STDOUT_FILENO : STDERR_FILENO, "%s", sequence);
}
