/* Feeds libcsv a line at a time, and keeps the cells that it finds. */
#include "formats/csv/split.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"

typedef struct {
    struct csv_parser parser;
    csv_piece *piece;
    const csv_syntax *syntax;
    csv_row row; /* being gathered */
    bool row_ended;
    status failure;
} splitter;

static double read_plain(const splitter *s, span text)
{
    if (!s->syntax->notations || s->row.count >= s->syntax->width)
        return NAN;
    if (text.length > 1 && *text.start == '0' && is_digit(text.start[1]))
        return NAN; /* it may be a code */
    notation n = s->syntax->notations[s->row.count];
    double value = number_read_plain(text, n.point_in_doubt ? '\0' : notation_decimal(n));
    return isinf(value) ? NAN : value;
}

/* `bytes` is NULL for an empty cell without quotes. */
static void take_cell(void *bytes, size_t length, void *context)
{
    splitter *s = context;
    csv_piece *p = s->piece;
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

/* Strict parsing stops at any odd quote. One inside a bare cell, as in 5" disk, is just text. */
static void parse(splitter *s, span text)
{
    for (;;) {
        size_t used = csv_parse(&s->parser, text.start, text.length, take_cell, end_row, s);
        if (used == text.length)
            return;
        if (csv_error(&s->parser) != CSV_EPARSE) {
            s->failure = FAIL("out of memory");
            return;
        }
        s->row.is_malformed |= s->parser.quoted;
        int strict = csv_get_opts(&s->parser);
        csv_set_opts(&s->parser, (unsigned char)(strict & ~CSV_STRICT));
        s->parser.quoted = 0;
        csv_parse(&s->parser, text.start + used, 1, take_cell, end_row, s);
        csv_set_opts(&s->parser, (unsigned char)strict);
        text = (span){text.start + used + 1, text.length - used - 1};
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
    csv_init(&s.parser, CSV_STRICT | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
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
