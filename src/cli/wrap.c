/* Fitting text for people into the console's width. */
#include "cli/wrap.h"

#include <string.h>

#include "base/sizes.h"

/* By UTF-8's first bytes: the scripts of East Asia from U+3000 to U+DFFF, and all past U+FFFF. */
size_t wrap_measure(span text)
{
    size_t columns = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.start[i];
        bool is_wide = (byte >= 0xe3 && byte <= 0xed) || byte >= 0xf0;
        columns += is_wide ? 2 : (byte & 0xc0) != 0x80;
    }
    return columns;
}

static size_t skip_spaces(span s, size_t at)
{
    while (at < s.length && s.start[at] == ' ')
        at++;
    return at;
}

/* The word that follows `at`; empty at the end. */
static span word_after(span s, size_t at)
{
    size_t begin = skip_spaces(s, at), end = begin;
    while (end < s.length && s.start[end] != ' ')
        end++;
    return (span){s.start + begin, end - begin};
}

static size_t end_of(span s, span word)
{
    return (size_t)(word.start - s.start) + word.length;
}

static size_t indent_for(span line)
{
    size_t column = 0;
    for (span word = word_after(line, 0); word.length;
         word = word_after(line, end_of(line, word))) {
        size_t start = (size_t)(word.start - line.start),
               at = wrap_measure((span){line.start, start});
        bool is_set_off = start >= 2 && line.start[start - 2] == ' ';
        bool follows_label = at == LABEL_WIDTH && word_after(line, 0).length == LABEL_WIDTH - 1;
        if (at > CONSOLE_WIDTH / 2)
            break;
        column = is_set_off || follows_label ? at : column;
    }
    return column > LABEL_WIDTH ? column : column + 2; /* or it would look like a new item */
}

static bool ends_clause(span word)
{
    return word.length && strchr(",;:.", word.start[word.length - 1]);
}

static bool is_option(span word)
{
    return word.length > 1 && word.start[0] == '-' &&
           (word.start[1] == '-' || word.start[1] >= 'a');
}

/* As in "Ely (23)". */
static bool is_count(span word)
{
    return word.length > 1 && word.start[0] == '(' && is_digit(word.start[1]);
}

/* Where a quotation that this word opens ends, or else 0. */
static size_t end_of_quotation(span s, span word)
{
    size_t inside = end_of(s, word) - word.length + 1;
    const char *mark =
        word.start[0] == '\'' ? memchr(s.start + inside, '\'', s.length - inside) : NULL;
    return mark ? (size_t)(mark - s.start) : 0;
}

/* The words after `at` that must share a line. Within a clause, these are a program with all that
 * follows it, options with their values, and a name with its count. */
static span phrase_after(span s, size_t at)
{
    const span first = word_after(s, at);
    span word = first, name = first;
    bool is_command = span_take(&name, "ffnn_"), has_option = false;
    for (size_t quoted = 0; word.length;) {
        span next = word_after(s, end_of(s, word));
        quoted = size_max(quoted, end_of_quotation(s, word));
        has_option |= is_option(word);
        bool holds =
            is_command || is_option(word) || (has_option && is_option(next)) || is_count(next);
        if (!next.length || !(quoted >= end_of(s, word) || (holds && !ends_clause(word))))
            break;
        word = next;
    }
    return (span){first.start, (size_t)(word.start - first.start) + word.length};
}

/* How much of the text goes on this line. A clause ends it only if that wastes under a third. */
static size_t first_line(span s, size_t at, size_t indent, bool by_clause)
{
    size_t end = 0, clause = 0;
    for (size_t column = at; skip_spaces(s, end) < s.length;) {
        span phrase = phrase_after(s, end);
        bool may_break = end && column > indent;
        column += wrap_measure((span){s.start + end, end_of(s, phrase) - end});
        if (column > CONSOLE_WIDTH && may_break)
            return clause ? clause : end;
        end = end_of(s, phrase);
        if (by_clause && ends_clause(phrase) && 3 * column >= 2 * (size_t)CONSOLE_WIDTH + indent)
            clause = end;
    }
    return s.length;
}

static void print(FILE *out, span text, size_t at, size_t indent, bool by_clause)
{
    for (;; at = indent) {
        size_t length = first_line(text, at, indent, by_clause), rest = skip_spaces(text, length);
        for (size_t i = 0; i < length; i++)
            fputc(text.start[i] == WRAP_FIXED_SPACE ? ' ' : text.start[i], out);
        if (rest == text.length)
            return;
        text = (span){text.start + rest, text.length - rest};
        fprintf(out, "\n%*s", (int)indent, "");
    }
}

void wrap_paragraph(FILE *out, span text, size_t indent)
{
    print(out, text, indent, indent, false);
}

void wrap_line(FILE *out, span line)
{
    print(out, line, 0, indent_for(line), true);
}
