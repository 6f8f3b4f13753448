/* Stretches of UTF-8 text that belong to someone else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Not followed by a NUL, and holding none. */
typedef struct {
    const char *start;
    size_t length;
} span;

/* The arguments for "%.*s", cut to a length that suits a message. */
#define SPAN_SHOWN(s) (int)span_shorten(s, 60).length, (s).start

static inline span span_of(const char *text)
{
    return (span){text, strlen(text)};
}

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Whether it is this word, in any letter case. */
bool span_is(span s, const char *word);

/* Each removes the text, in any letter case, if the span starts or ends with it. */
bool span_take(span *s, const char *start);
bool span_take_end(span *s, const char *end);

/* Without the white space and no-break spaces around it. */
span span_trim(span s);

/* At most `most` bytes of it, in whole characters. */
span span_shorten(span s, size_t most);

/* The bytes before the first that is not UTF-8. */
size_t span_valid_length(span s);
