/* Feeds libcsv a line at a time, and keeps the cells that it finds. */
#include "formats/csv/split.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"

enum { PARSER_OPTIONS = CSV_REPALL_NL | CSV_EMPTY_IS_NULL };

typedef struct {
    struct csv_parser parser;
    csv_piece *piece;
    const csv_syntax *syntax;
    csv_row row; /* being gathered */
    bool row_ended;
    bool cell_is_bare; /* as a quote within it has shown */
    status failure;
} splitter;

static double read_plain(const splitter *s, span text)
{
    if (!s->syntax->notations || s->row.count >= s->syntax->width)
        return NAN;
    /* 007 may be a code. Half of all numbers may start with 0, so that alone is no branch. */
    if (text.length > 1 && ((text.start[0] == '0') & is_digit(text.start[1])))
        return NAN;
    notation n = s->syntax->notations[s->row.count];
    double value = number_read_plain(text, n.point_in_doubt ? '\0' : notation_decimal(n));
    return isinf(value) ? NAN : value;
}

/* `bytes` is NULL for an empty cell without quotes. */
static void take_cell(void *bytes, size_t length, void *context)
{
    splitter *s = context;
    csv_piece *p = s->piece;
    s->cell_is_bare = false;
    if (!bytes && s->syntax->delimiter == ' ')
        return;
    if (p->cell_count == p->cell_capacity &&
        (s->failure = RESERVE(p->cells, p->cell_capacity, p->cell_count + 1)))
        return;
    span text = {bytes ? bytes : "", length};
    p->cells[p->cell_count++] = (csv_cell){read_plain(s, text), p->text_size, length};
    memcpy(p->text + p->text_size, text.start, length);
    p->text_size += length;
    s->row.count++;
    if (length)
        s->row.filled = s->row.count;
}

static void end_row(int terminator, void *context)
{
    splitter *s = context;
    csv_piece *p = s->piece;
    if (s->row.count && !s->failure &&
        !(s->failure = RESERVE(p->rows, p->row_capacity, p->row_count + 1)))
        p->rows[p->row_count++] = s->row;
    s->row = (csv_row){.first = p->cell_count, .offset = s->row.offset, .line = s->row.line};
    s->row_ended = terminator == s->syntax->line_end;
}

static bool ends_with_quote(span text)
{
    text = span_trim(text);
    return span_take_end(&text, "\"");
}

/* Strict parsing stops at any odd quote. One inside a bare cell, as in 5" disk, is just text. Text
 * after a closing quote starts the cell again as a bare one, which cannot swallow lines. */
static void parse(splitter *s, span text)
{
    for (size_t at = 0;; at++) {
        at += csv_parse(&s->parser, text.start + at, text.length - at, take_cell, end_row, s);
        if (at == text.length)
            return;
        if (csv_error(&s->parser) != CSV_EPARSE) {
            s->failure = FAIL("out of memory");
            return;
        }
        if (!s->cell_is_bare && ends_with_quote((span){text.start, at})) {
            s->row.is_malformed = true;
            csv_fini(&s->parser, NULL, NULL, NULL);
            csv_parse(&s->parser, "?", 1, take_cell, end_row, s);
        } else {
            csv_set_opts(&s->parser, PARSER_OPTIONS);
            csv_parse(&s->parser, text.start + at, 1, take_cell, end_row, s);
            csv_set_opts(&s->parser, PARSER_OPTIONS | CSV_STRICT);
        }
        s->cell_is_bare = true;
    }
}

/* Between aligned columns, a tab is one more space. */
static void parse_line(splitter *s, span line)
{
    const char *tab = NULL;
    while (s->syntax->delimiter == ' ' && (tab = memchr(line.start, '\t', line.length))) {
        size_t before = (size_t)(tab - line.start);
        parse(s, (span){line.start, before});
        parse(s, span_of(" "));
        line = (span){tab + 1, line.length - before - 1};
    }
    parse(s, line);
}

static bool starts_comment(span line, char delimiter)
{
    line = span_trim(line);
    return span_take(&line, "#") && (delimiter == ' ' || !line.length || *line.start != delimiter);
}

static void split_lines(splitter *s, span text)
{
    csv_piece *p = s->piece;
    size_t whole_rows = 0;
    for (size_t at = 0, line = 1; at < text.length && !s->failure; line++) {
        const char *end = memchr(text.start + at, s->syntax->line_end, text.length - at);
        span whole = {text.start + at,
                      end ? (size_t)(end - text.start) + 1 - at : text.length - at};
        if (at == p->consumed)
            s->row = (csv_row){.first = p->cell_count,
                               .offset = at,
                               .line = p->lines,
                               .is_comment = starts_comment(whole, s->syntax->delimiter)};
        else
            s->row.has_line_ends = true;
        s->row_ended = false;
        parse_line(s, whole);
        at += whole.length;
        if (s->row_ended) {
            p->consumed = at;
            p->lines = line;
            whole_rows = p->row_count;
        }
    }
    p->row_count = whole_rows;
}

status csv_split(csv_piece *piece, span text, const csv_syntax *syntax)
{
    piece->row_count = piece->cell_count = piece->text_size = piece->consumed = piece->lines = 0;
    TRY(RESERVE(piece->text, piece->text_capacity, text.length + 1));
    TRY(RESERVE(piece->rows, piece->row_capacity, 1));
    csv_piece local = *piece; /* off the cache lines of other threads' pieces */
    splitter s = {.piece = &local, .syntax = syntax};
    csv_init(&s.parser, PARSER_OPTIONS | CSV_STRICT);
    csv_set_delim(&s.parser, (unsigned char)syntax->delimiter);
    csv_set_blk_size(&s.parser, text.length + 1);
    split_lines(&s, text);
    csv_free(&s.parser);
    *piece = local;
    return s.failure;
}

void csv_piece_free(csv_piece *piece)
{
    free(piece->rows);
    free(piece->cells);
    free(piece->text);
    *piece = (csv_piece){0};
}
