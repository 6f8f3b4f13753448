/* Finds a CSV file's delimiter, and how its columns write numbers and dates. */
#include "formats/csv/layout.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"
#include "formats/table/notations.h"

enum { SAMPLE_LINES = 200 };

bool csv_is_value(span text)
{
    return !isnan(number_read(text, '.')) || !isnan(number_read(text, ',')) ||
           !isnan(date_read(text, true)) || !isnan(date_read(text, false)) ||
           !isnan(date_read_clock(text));
}

static bool is_content(const csv_row *row)
{
    return row->filled && !row->is_comment;
}

/* The first lines that are not comments, and the comments among them. */
static span sample_of(span head, char line_end)
{
    const char *at = head.start, *end = head.start + head.length;
    for (size_t lines = 0; at < end && lines < SAMPLE_LINES;) {
        lines += *at != '#';
        const char *found = memchr(at, line_end, (size_t)(end - at));
        at = found ? found + 1 : end;
    }
    return (span){head.start, (size_t)(at - head.start)};
}

/* The share of the rows that have this many cells. Titles come first, so later rows count more. */
static double share_with(const csv_piece *p, size_t cells)
{
    double with = 0, all = 0;
    for (size_t r = 0, weight = 2 * SAMPLE_LINES; r < p->row_count; r++) {
        if (!is_content(&p->rows[r]))
            continue;
        weight += weight < 8 * SAMPLE_LINES ? SAMPLE_LINES / 2 : 0;
        all += (double)weight;
        with += p->rows[r].count == cells && !p->rows[r].is_malformed ? (double)weight : 0;
    }
    return all ? with / all : 0;
}

typedef struct {
    char delimiter;
    size_t cells; /* the commonest count above one, or else one */
    double share;
    size_t values, words; /* among the last row's cells */
} candidate;

static candidate judge(const csv_piece *p, char delimiter)
{
    candidate best = {delimiter, .cells = 1};
    for (const csv_row *row = p->rows; row < p->rows + p->row_count; row++) {
        bool is_new = is_content(row) && row->count > 1 && row->count != best.cells;
        double share = is_new ? share_with(p, row->count) : 0;
        if (share > best.share)
            best = (candidate){delimiter, row->count, .share = share};
    }
    size_t r = p->row_count;
    while (r && !is_content(&p->rows[r - 1]))
        r--;
    for (size_t c = 0; r && c < p->rows[r - 1].count; c++)
        ++*(csv_is_value(csv_cell_text(p, p->rows[r - 1].first + c)) ? &best.values : &best.words);
    return best;
}

/* Spaces divide words too, so they are taken for delimiters only between values, and where nothing
 * else divides the rows or tabs are just more of them. */
static bool spaces_are_better(const csv_piece *p, candidate spaces, candidate best, bool are_usual)
{
    if (!(spaces.values || are_usual) || spaces.share <= share_with(p, 1))
        return false;
    if (best.share < 0.5)
        return spaces.share > best.share;
    return best.delimiter == '\t' && spaces.share >= best.share && spaces.values > best.values &&
           (spaces.words < best.words || (spaces.words == best.words && spaces.share > best.share));
}

static status parse_delimiter(const char *chosen, char *delimiter)
{
    span name = span_of(chosen);
    if (span_is(name, "tab") || span_is(name, "\\t"))
        *delimiter = '\t';
    else if (span_is(name, "space"))
        *delimiter = ' ';
    else if (name.length == 1 && !strchr("\"\r\n", *chosen))
        *delimiter = *chosen;
    else
        return REFUSE("--delimiter takes one character, tab or space, not '%s'", chosen);
    return STATUS_OK;
}

/* Without the columns that a trailing delimiter adds. */
static size_t filled_width(const csv_piece *p, size_t cells)
{
    size_t width = 1;
    for (const csv_row *row = p->rows; row < p->rows + p->row_count; row++)
        if (row->filled <= cells && (row->count >= cells || !row->is_comment))
            width = size_max(width, row->filled);
    return width;
}

status csv_find_delimiter(span head, const data_options *options, csv_syntax *syntax,
                          csv_piece *piece)
{
    /* On a tie the first wins: commas also turn up within numbers, and spaces within anything. So
     * the training file's comes first unless it is one of those. */
    char usual = options->usual.delimiter, delimiters[] = {usual, '\t', ';', ',', '|', ' ', '\0'};
    const char *chosen = options->delimiter;
    if (chosen) {
        TRY(parse_delimiter(chosen, &delimiters[0]));
        delimiters[1] = '\0';
    }
    candidate best = {chosen ? delimiters[0] : ',', .cells = 1, .share = 0.2};
    for (const char *d = delimiters + (!chosen && strchr(", ", usual)); *d; d++) {
        syntax->delimiter = *d;
        TRY(csv_split(piece, sample_of(head, syntax->line_end), syntax));
        candidate c = judge(piece, *d);
        if (*d == ' ' && !chosen ? spaces_are_better(piece, c, best, usual == ' ')
                                 : c.share > best.share)
            best = c;
    }
    syntax->delimiter = best.delimiter;
    TRY(csv_split(piece, head, syntax));
    syntax->width = filled_width(piece, best.cells);
    return STATUS_OK;
}

status csv_find_notations(table *t, const data_options *options, const csv_piece *piece,
                          size_t first_row, char delimiter)
{
    size_t width = t->names.count;
    votes *by_column = NULL;
    TRY(ALLOCATE(&t->memory, by_column, width));
    for (size_t r = first_row; r < piece->row_count; r++)
        for (size_t c = 0; csv_row_fits(&piece->rows[r], width) && c < width; c++)
            votes_add(&by_column[c], span_trim(csv_cell_text(piece, piece->rows[r].first + c)));
    return notations_settle(t, options, by_column, delimiter);
}
