/* Splits a piece of CSV text into rows and cells. Any number of threads may split their own. */
#pragma once

#include <stdint.h>

#include "formats/text/cell.h"

typedef struct {
    char delimiter; /* a space stands for any run of spaces and tabs */
    char line_end;
    size_t width;
    const notation *notations; /* [width], or NULL to read no numbers */
} csv_syntax;

typedef struct {
    double plain; /* its value if it is plainly a finite number, or else NaN */
    uint32_t start, length;
} csv_cell;

typedef struct {
    size_t first, count; /* its cells */
    size_t filled;       /* the cells up to the last that is not empty */
    size_t offset, line; /* the bytes and lines of the piece before it */
    bool is_comment;     /* it starts with #, though it may yet be data */
    bool is_malformed;   /* it has text after a closing quote */
    bool has_line_ends;  /* within quotes */
} csv_row;

/* A zeroed piece is ready for use, and can be used again. */
typedef struct {
    csv_row *rows; /* all but blank lines */
    csv_cell *cells;
    char *text;
    size_t row_count, cell_count, text_size;
    size_t row_capacity, cell_capacity, text_capacity;
    size_t consumed, lines; /* the bytes and lines of its whole rows */
} csv_piece;

/* `text` starts at a row and ends with a line. A row that it ends within is left unconsumed. */
status csv_split(csv_piece *piece, span text, const csv_syntax *syntax);
void csv_piece_free(csv_piece *piece);

static inline span csv_cell_text(const csv_piece *piece, size_t cell)
{
    return (span){piece->text + piece->cells[cell].start, piece->cells[cell].length};
}

/* Empty cells past the width come from a trailing delimiter. */
static inline bool csv_row_fits(const csv_row *row, size_t width)
{
    return row->count >= width && row->filled <= width;
}
