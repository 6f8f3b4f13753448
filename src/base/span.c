/* Comparing, trimming and checking stretches of text. */
#include "base/span.h"

#include <errno.h>
#include <iconv.h>
#include <strings.h>

#define NO_BREAK_SPACE "\xc2\xa0"

bool span_is(span s, const char *word)
{
    return s.length == strlen(word) && strncasecmp(s.start, word, s.length) == 0;
}

bool span_take(span *s, const char *start)
{
    if (*start && (!s->length || (*s->start ^ *start) & ~0x20)) /* most fail at the first byte */
        return false;
    size_t length = strlen(start);
    if (s->length < length || strncasecmp(s->start, start, length) != 0)
        return false;
    *s = (span){s->start + length, s->length - length};
    return true;
}

bool span_take_end(span *s, const char *end)
{
    size_t length = strlen(end);
    if (s->length < length || strncasecmp(s->start + s->length - length, end, length) != 0)
        return false;
    s->length -= length;
    return true;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

span span_trim(span s)
{
    while (s.length) {
        if (is_space(s.start[0]))
            s = (span){s.start + 1, s.length - 1};
        else if (is_space(s.start[s.length - 1]))
            s.length--;
        else if ((s.start[0] | s.start[s.length - 1]) >> 7 == 0 ||
                 !(span_take(&s, NO_BREAK_SPACE) || span_take_end(&s, NO_BREAK_SPACE)))
            break;
    }
    return s;
}

span span_shorten(span s, size_t most)
{
    if (s.length <= most)
        return s;
    while (most && (s.start[most] & 0xc0) == 0x80)
        most--;
    return (span){s.start, most};
}

static bool is_ascii(span s)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < s.length; i++)
        bits |= (unsigned char)s.start[i];
    return bits < 0x80;
}

size_t span_valid_length(span s)
{
    if (is_ascii(s))
        return s.length;
    iconv_t decoder = iconv_open("UTF-32LE", "UTF-8");
    char *in = (char *)s.start, decoded[16384];
    for (size_t left = s.length; left;) {
        char *out = decoded;
        size_t room = sizeof decoded;
        if (iconv(decoder, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG)
            break;
    }
    iconv_close(decoder);
    return (size_t)(in - s.start);
}
