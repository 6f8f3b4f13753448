/* Reads a CSV file as a table, with threads splitting consecutive pieces of its text. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "formats/csv/layout.h"
#include "formats/table/foreign.h"
#include "formats/text/stream.h"

enum {
    PIECE_BYTES = 256 << 10, /* with its cells, a piece stays in L2 */
    MOST_PIECES = 16,        /* split at once: several for each thread, so that few wait */
    HEAD_BYTES = 1 << 20,
    HEAD_LINES = 4,
    PROBE_BYTES = 64 << 10,
    LONGEST_ROW = 8 << 20,
};

typedef struct {
    table table;
    csv_syntax syntax;

    stream *stream;
    bool stream_ended;
    const char *spare_encoding; /* the training file's, in case this one is not UTF-8 */
    char *buffer;
    size_t capacity;
    range unsplit; /* the bytes of the buffer that are in no piece yet */

    csv_piece pieces[MOST_PIECES];
    size_t piece_count, next_piece;

    const csv_piece *piece; /* being handed out, with these rows of data: */
    size_t *first_cells, *lines;
    size_t row_count, first_cell_capacity, line_capacity;
    range batch;
} csv_table;

static span unsplit_text(const csv_table *c)
{
    return (span){c->buffer + c->unsplit.begin, range_length(c->unsplit)};
}

static size_t count_of(span text, char character)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.start[i] == character;
    return count;
}

static size_t count_valid(span text)
{
    return span_valid_length((span){text.start, strnlen(text.start, text.length)});
}

static status read_more(csv_table *c, size_t wanted)
{
    enum { ROOM_FOR_A_CHARACTER = 16 };
    TRY(RESERVE(c->buffer, c->capacity, wanted + ROOM_FOR_A_CHARACTER + 1));
    memmove(c->buffer, c->buffer + c->unsplit.begin, range_length(c->unsplit));
    c->unsplit = (range){0, range_length(c->unsplit)};
    while (!c->stream_ended && c->unsplit.end < wanted) {
        size_t count = 0, most = wanted - c->unsplit.end + ROOM_FOR_A_CHARACTER;
        TRY(stream_read(c->stream, c->buffer + c->unsplit.end, most, &count));
        c->unsplit.end += count;
        c->stream_ended = !count;
    }
    c->table.fraction = stream_fraction(c->stream);
    return STATUS_OK;
}

/* Reads until there are `wanted` unsplit bytes, or no more. They may end within a character. */
static status fill(csv_table *c, size_t wanted)
{
    enum { LONGEST_PART = 3 };
    TRY(read_more(c, wanted));
    span text = unsplit_text(c);
    if (!c->spare_encoding ||
        count_valid(text) + (c->stream_ended ? 0 : LONGEST_PART) >= text.length)
        return STATUS_OK;
    TRY(stream_decode(c->stream, c->spare_encoding, text));
    c->spare_encoding = NULL;
    c->stream_ended = false;
    c->unsplit = (range){0};
    return read_more(c, wanted);
}

/* The unsplit text up to its last line end, which the file's last line is given if it lacks one. */
static span whole_lines(csv_table *c)
{
    char line_end = c->syntax.line_end;
    if (c->stream_ended && range_length(c->unsplit) && c->buffer[c->unsplit.end - 1] != line_end)
        c->buffer[c->unsplit.end++] = line_end;
    span text = unsplit_text(c);
    const char *last = memrchr(text.start, line_end, text.length);
    return (span){text.start, last ? (size_t)(last - text.start) + 1 : 0};
}

static status check_text(const csv_table *c, span text)
{
    size_t valid = count_valid(text);
    if (valid == text.length)
        return STATUS_OK;
    size_t before_nul = strnlen(text.start, text.length);
    size_t line = c->table.lines_read + count_of((span){text.start, valid}, c->syntax.line_end) + 1;
    return REFUSE("%s, line %zu: %s; if the file is a table, name its encoding, as in --encoding "
                  "%s",
                  c->table.path, line,
                  valid < before_nul ? "the text is not UTF-8" : "there is a NUL byte in the text",
                  before_nul < text.length ? "UTF-16" : "cp1252");
}

static status refuse_endless_row(const csv_table *c)
{
    if (c->stream_ended)
        return REFUSE("%s, line %zu: a quote is never closed; close it, and write a quote within "
                      "quotes as \"\"",
                      c->table.path, c->table.lines_read + 1);
    return REFUSE("%s, line %zu: the row is past the limit of %d MB; look for a quote that is "
                  "never closed",
                  c->table.path, c->table.lines_read + 1, LONGEST_ROW >> 20);
}

/* Cuts at line ends in the hope that each also ends a row. A piece that ends within quotes
 * shows that the next did not start at a row, so the rest are cut again later. */
static status split_pieces(csv_table *c, span text, size_t count)
{
    size_t cuts[MOST_PIECES + 1] = {0};
    for (size_t i = 1; i <= count; i++) {
        const char *cut = memrchr(text.start, c->syntax.line_end, text.length * i / count);
        cuts[i] = cut ? (size_t)(cut - text.start) + 1 : 0;
    }
    bool failed = false;
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the pragma reads it
    int threads = (int)size_min((size_t)omp_get_max_threads(), count);
#pragma omp parallel for schedule(dynamic) reduction(|| : failed) num_threads(threads)
    for (size_t i = 0; i < count; i++) {
        span part = {text.start + cuts[i], cuts[i + 1] - cuts[i]};
        failed = csv_split(&c->pieces[i], part, &c->syntax) || failed;
    }
    if (failed)
        return FAIL("out of memory while reading %s", c->table.path);
    size_t consumed = 0;
    for (c->piece_count = 0; c->piece_count < count && consumed == cuts[c->piece_count];)
        consumed += c->pieces[c->piece_count++].consumed;
    c->unsplit.begin += consumed;
    c->next_piece = 0;
    return STATUS_OK;
}

/* Leaves no pieces at the end of the file. It tries twice as many as were of use last time, which
 * wastes little on text that has many line ends within quotes. The first piece, from which the
 * columns' types are guessed, is the same on any number of threads. */
static status split_more(csv_table *c)
{
    size_t count = omp_get_max_threads() > 1 ? size_clamp(2 * c->piece_count, 1, MOST_PIECES) : 1;
    for (size_t wanted = count * PIECE_BYTES;; wanted *= 2, count = 1) {
        TRY(fill(c, wanted));
        span text = whole_lines(c);
        c->piece_count = c->next_piece = 0;
        if (!range_length(c->unsplit))
            return STATUS_OK;
        TRY(check_text(c, text));
        TRY(split_pieces(c, text, text.length < PIECE_BYTES ? 1 : count));
        if (c->unsplit.begin)
            return STATUS_OK;
        if (count == 1 && (c->stream_ended || wanted >= LONGEST_ROW))
            return refuse_endless_row(c);
    }
}

/* A comment that has the table's width is data, such as a colour, unless spaces delimit. A table
 * of one column has no way to show a missing value but an empty cell. */
static bool is_skipped(const csv_table *c, const csv_row *row)
{
    if (row->is_comment)
        return c->syntax.delimiter == ' ' || !csv_row_fits(row, c->syntax.width);
    return !row->filled && (c->syntax.width > 1 || row->count > 1);
}

/* Two stray quotes in a column, such as ditto marks, make one cell of the rows between them. It
 * then has a row's delimiters for each line. So may real text with commas, unless it starts with
 * one. */
static bool has_swallowed_rows(const csv_table *c, const csv_piece *p, const csv_row *row)
{
    char delimiter = c->syntax.delimiter;
    for (size_t i = 0; c->syntax.width > 1 && i < row->count; i++) {
        span text = csv_cell_text(p, row->first + i);
        size_t lines = count_of(text, c->syntax.line_end);
        bool is_alone = lines && (*text.start == delimiter || strchr("\r\n", *text.start));
        if (lines && (is_alone || delimiter == '\t') &&
            (delimiter == ' ' || count_of(text, delimiter) == lines * (c->syntax.width - 1)))
            return true;
    }
    return false;
}

static status check_row(const csv_table *c, const csv_piece *p, const csv_row *row, size_t line)
{
    if (row->is_malformed)
        return REFUSE("%s, line %zu: there is text after a closing quote; close every quoted "
                      "cell, and write a quote within one as \"\"",
                      c->table.path, line);
    if (row->has_line_ends && !csv_keeps_doubtful_rows(&c->table) && has_swallowed_rows(c, p, row))
        return REFUSE("%s, line %zu: a quote that is not closed on its line joins the next rows "
                      "into one cell; remove it, or write a cell of one quote as \"\"\"\"",
                      c->table.path, line);
    return csv_row_fits(row, c->syntax.width)
               ? STATUS_OK
               : csv_refuse_row(&c->table, line, row->count, c->syntax.width);
}

static status take_piece(csv_table *c, const csv_piece *p)
{
    TRY(RESERVE(c->first_cells, c->first_cell_capacity, p->row_count));
    TRY(RESERVE(c->lines, c->line_capacity, p->row_count));
    c->piece = p;
    c->row_count = c->batch.end = 0;
    for (size_t r = 0; r < p->row_count; r++) {
        const csv_row *row = &p->rows[r];
        size_t line = c->table.lines_read + row->line + 1;
        c->table.empty_rows += !row->filled && row->count > 1;
        if (is_skipped(c, row))
            continue;
        TRY(check_row(c, p, row, line));
        c->first_cells[c->row_count] = row->first;
        c->lines[c->row_count++] = line;
    }
    c->table.lines_read += p->lines;
    return STATUS_OK;
}

static status csv_advance(table *t, size_t most)
{
    csv_table *c = (csv_table *)t;
    while (c->batch.end == c->row_count) {
        if (c->next_piece == c->piece_count)
            TRY(split_more(c));
        if (!c->piece_count)
            return STATUS_OK;
        TRY(take_piece(c, &c->pieces[c->next_piece++]));
    }
    t->count = size_min(most, c->row_count - c->batch.end);
    c->batch = (range){c->batch.end, c->batch.end + t->count};
    t->lines = c->lines + c->batch.begin;
    return STATUS_OK;
}

/* The first lines, after any byte-order mark. They also show how lines end. */
static status read_head(csv_table *c, span *head)
{
    for (size_t wanted = HEAD_BYTES;; wanted *= 2) {
        TRY(fill(c, wanted));
        span text = unsplit_text(c);
        c->unsplit.begin += span_take(&text, "\ufeff") ? strlen("\ufeff") : 0;
        size_t feeds = count_of(text, '\n');
        c->syntax.line_end = count_of(text, '\r') > 2 * feeds + 1 ? '\r' : '\n';
        *head = whole_lines(c);
        if (c->stream_ended || wanted >= LONGEST_ROW ||
            count_of(*head, c->syntax.line_end) >= HEAD_LINES)
            break;
    }
    if (c->stream_ended && !span_trim(*head).length)
        return REFUSE("%s is empty", c->table.path);
    TRY(foreign_check_signature(c->table.path, unsplit_text(c)));
    if (!csv_keeps_doubtful_rows(&c->table))
        TRY(foreign_check_text(c->table.path, *head));
    return check_text(c, *head);
}

static status csv_open(table *t, const table_request *request)
{
    csv_table *c = (csv_table *)t;
    csv_piece *p = &c->pieces[0];
    span head = {0};
    size_t first_row = 0;
    const data_options *o = request->options;
    c->spare_encoding = !o->encoding && *o->usual.encoding ? o->usual.encoding : NULL;
    TRY(stream_open(t->path, o->encoding, &c->stream));
    TRY(read_head(c, &head));
    TRY(csv_find_delimiter(head, o, &c->syntax, p));
    if (!p->row_count)
        return refuse_endless_row(c);
    TRY(csv_find_header(t, request, p, c->syntax.width, &first_row));
    TRY(csv_find_notations(t, o, p, first_row, c->syntax.delimiter));
    text_style *style = &t->recorded.usual;
    style->is_headerless = t->is_headerless;
    snprintf(style->encoding, sizeof style->encoding, "%s", o->encoding ? o->encoding : "");

    notation *notations = NULL;
    TRY(ALLOCATE(&t->memory, notations, c->syntax.width));
    for (size_t i = 0; i < c->syntax.width; i++)
        notations[i] = t->fields[i].notation;
    c->syntax.notations = notations;
    c->unsplit.begin += first_row < p->row_count ? p->rows[first_row].offset : p->consumed;
    c->table.lines_read = first_row < p->row_count ? p->rows[first_row].line : p->lines;
    return STATUS_OK;
}

static status move_to(csv_table *c, size_t byte)
{
    c->unsplit = (range){0};
    return stream_seek(c->stream, byte);
}

/* A line may begin within quotes. But the quote that closes such a cell is then read as mere text,
 * so the parser has nearly always fallen into step a few rows later. */
static status csv_find_row(table *t, size_t byte, size_t *offset)
{
    csv_table *c = (csv_table *)t;
    *offset = 0;
    if (!stream_can_seek(c->stream) || c->spare_encoding || c->stream_ended)
        return STATUS_OK;
    byte = size_max(byte, stream_position(c->stream));
    TRY(move_to(c, byte));
    size_t skipped = 0, consumed = 0;
    for (size_t wanted = PROBE_BYTES; !consumed && wanted <= LONGEST_ROW; wanted *= 2) {
        TRY(read_more(c, wanted));
        span text = whole_lines(c);
        if (c->stream_ended)
            return STATUS_OK;
        if (!text.length)
            continue;
        skipped =
            (size_t)((char *)memchr(text.start, c->syntax.line_end, text.length) - c->buffer) + 1;
        TRY(csv_split(c->pieces, (span){text.start + skipped, text.length - skipped}, &c->syntax));
        consumed = c->pieces->consumed;
    }
    *offset = consumed ? byte + skipped + consumed : 0;
    return STATUS_OK;
}

static status csv_confine(table *t, text_stretch stretch)
{
    csv_table *c = (csv_table *)t;
    stream_end_at(c->stream, stretch.end);
    if (stretch.is_only_counted)
        c->syntax.notations = NULL;
    if (!stretch.begin)
        return STATUS_OK;
    t->lines_read = stretch.lines_before;
    return move_to(c, stretch.begin);
}

static void csv_numbers(table *t, size_t index, double *to, size_t stride)
{
    const csv_table *c = (csv_table *)t;
    for (size_t row = 0; row < t->count; row++)
        to[row * stride] = c->piece->cells[c->first_cells[c->batch.begin + row] + index].plain;
}

static span csv_text(table *t, size_t index, size_t row)
{
    const csv_table *c = (csv_table *)t;
    return csv_cell_text(c->piece, c->first_cells[c->batch.begin + row] + index);
}

static void csv_close(table *t)
{
    csv_table *c = (csv_table *)t;
    stream_close(c->stream);
    for (size_t i = 0; i < MOST_PIECES; i++)
        csv_piece_free(&c->pieces[i]);
    free(c->buffer);
    free(c->first_cells);
    free(c->lines);
}

const table_reader csv_reader = {.size = sizeof(csv_table),
                                 .open = csv_open,
                                 .advance = csv_advance,
                                 .numbers = csv_numbers,
                                 .text = csv_text,
                                 .close = csv_close,
                                 .find_row = csv_find_row,
                                 .confine = csv_confine};
