/* Puts a filter in front of the standard streams, so that no message can miss it. */
#include "cli/terminal.h"

#include <stdbool.h>
#include <unistd.h>

typedef struct {
    FILE *raw;
    unsigned char bytes[4]; /* of the character so far, which may span two writes */
    int count;
} filter;

static filter output, errors;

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

/* JSON spells characters in the same way, and so keeps its meaning. */
static void put_character(filter *f)
{
    unsigned code = f->count == 1 ? f->bytes[0] : f->bytes[0] & 0x7fU >> f->count;
    for (int i = 1; i < f->count; i++)
        code = code << 6 | (f->bytes[i] & 0x3f);
    if (is_control(code))
        fprintf(f->raw, "\\u%04x", code);
    else
        fwrite(f->bytes, 1, (size_t)f->count, f->raw);
    f->count = 0;
}

static void put_stray_bytes(filter *f)
{
    for (int i = 0; i < f->count; i++)
        fprintf(f->raw, "\\x%02x", f->bytes[i]);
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
}

void terminal_control(FILE *out, const char *sequence)
{
    fflush(out);
    dprintf(out == stdout ? STDOUT_FILENO : STDERR_FILENO, "%s", sequence);
}
