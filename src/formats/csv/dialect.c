/* Finds a CSV file's delimiter, and how its columns write numbers and dates. */
#include "formats/csv/layout.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"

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

/* `comma` counts the cells that are numbers only with a decimal comma, less those that are numbers
 * only with a point. `day_first` does the same for the two orders of a date. */
typedef struct {
    long comma, day_first;
} votes;

static void add_vote(votes *v, span text)
{
    if (!isnan(number_read_plain(text, '\0')))
        return;
    int comma = isnan(number_read(text, '.')) - isnan(number_read(text, ','));
    v->comma += comma;
    if (!comma)
        v->day_first += isnan(date_read(text, false)) - isnan(date_read(text, true));
}

/* The other columns settle a column's doubt only if they agree. */
typedef struct {
    bool some_for, some_against;
} consensus;

static void consensus_add(consensus *c, long column)
{
    c->some_for |= column > 0;
    c->some_against |= column < 0;
}

static notation notation_from(votes v, bool commas_are_likely)
{
    return (notation){.decimal_comma = v.comma > 0,
                      .comma_is_known = v.comma != 0,
                      .point_in_doubt = v.comma == 0 && commas_are_likely,
                      .order = v.day_first > 0   ? DATE_ORDER_DAY_FIRST
                               : v.day_first < 0 ? DATE_ORDER_MONTH_FIRST
                                                 : DATE_ORDER_UNKNOWN};
}

static votes votes_for(char decimal, date_order order)
{
    return (votes){(decimal == ',') - (decimal == '.'),
                   (order == DATE_ORDER_DAY_FIRST) - (order == DATE_ORDER_MONTH_FIRST)};
}

static long first_decided(long given, long column, consensus file, long usual)
{
    if (given || column)
        return given ? given : column;
    return file.some_for || file.some_against ? file.some_for - file.some_against : usual;
}

/* A file with another delimiter is from another source, and its decimal mark may differ too. */
static notation decide(const data_options *options, char delimiter, votes column, consensus comma,
                       consensus day_first)
{
    const text_style *usual = &options->usual;
    votes given = votes_for(options->decimal ? *options->decimal : '\0', options->date_order);
    votes before =
        votes_for(usual->delimiter == delimiter ? usual->decimal : '\0', usual->date_order);
    votes v = {first_decided(given.comma, column.comma, comma, before.comma),
               first_decided(given.day_first, column.day_first, day_first, before.day_first)};
    notation n = notation_from(v, delimiter == ';' || comma.some_for);
    n.first_year = (int)(options->first_year ? options->first_year : usual->first_year);
    return n;
}

status csv_find_notations(table *t, const data_options *options, const csv_piece *piece,
                          size_t first_row, char delimiter)
{
    size_t width = t->names.count;
    const char *decimal = options->decimal;
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return REFUSE("--decimal takes . or , and not '%s'", decimal);
    votes *by_column = NULL;
    consensus comma = {0}, day_first = {0};
    TRY(ALLOCATE(&t->memory, by_column, width));
    for (size_t r = first_row; r < piece->row_count; r++)
        for (size_t c = 0; csv_row_fits(&piece->rows[r], width) && c < width; c++)
            add_vote(&by_column[c], span_trim(csv_cell_text(piece, piece->rows[r].first + c)));
    for (size_t c = 0; c < width; c++) {
        consensus_add(&comma, by_column[c].comma);
        consensus_add(&day_first, by_column[c].day_first);
    }
    for (size_t c = 0; c < width; c++)
        t->fields[c].notation = decide(options, delimiter, by_column[c], comma, day_first);
    notation common = decide(options, delimiter, (votes){0}, comma, day_first);
    t->recorded.usual =
        (text_style){.delimiter = delimiter,
                     .decimal = common.comma_is_known ? notation_decimal(common) : 0,
                     .date_order = common.order,
                     .first_year = (size_t)common.first_year};
    return STATUS_OK;
}
