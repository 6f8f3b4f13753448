/* Finds a CSV file's header below its titles and comments, and names the columns. */
#include "formats/csv/layout.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/sizes.h"

enum { SAMPLE_ROWS = 50, MOST_TITLE_ROWS = 200, MOST_UNIT_ROWS = 3 };

typedef struct {
    table *table;
    const table_request *request;
    const csv_piece *piece;
    size_t width;
    bool *holds_values; /* [width] whether a column is of numbers or dates */
} search;

static span cell_at(const search *s, const csv_row *row, size_t column)
{
    return span_trim(csv_cell_text(s->piece, row->first + column));
}

static bool is_word(const search *s, span text)
{
    missing_marks marks = {.texts = &s->request->options->missing,
                           .real = &s->request->options->not_missing};
    return !cell_is_missing(text, (notation){0}, &marks) && !csv_is_value(text);
}

/* A row that starts with a cell such as #ff0000 or #N/A, and goes on with values, is no comment. */
static bool is_table_row(const search *s, const csv_row *row)
{
    if (!row->filled || !csv_row_fits(row, s->width))
        return false;
    span first = cell_at(s, row, 0);
    bool has_values = false;
    for (size_t c = 1; row->is_comment && c < s->width; c++)
        has_values |= csv_is_value(cell_at(s, row, c));
    return !row->is_comment ||
           (has_values && first.length > 1 && !memchr(first.start, ' ', first.length));
}

/* Judged from the last rows, which are the surest to be data. */
static void find_value_columns(search *s)
{
    const csv_piece *p = s->piece;
    size_t first = p->row_count - size_min(divide_up(p->row_count, 2), SAMPLE_ROWS);
    for (size_t c = 0; c < s->width; c++) {
        size_t values = 0, words = 0;
        for (const csv_row *row = p->rows + first; row < p->rows + p->row_count; row++)
            if (is_table_row(s, row)) {
                values += csv_is_value(cell_at(s, row, c));
                words += is_word(s, cell_at(s, row, c));
            }
        s->holds_values[c] = values && values >= words;
    }
}

/* An index column has no name, so the first cell always counts. */
static size_t count_filled(const search *s, const csv_row *row)
{
    size_t filled = 1;
    for (size_t c = 1; c < s->width; c++)
        filled += cell_at(s, row, c).length > 0;
    return filled;
}

static size_t count_words(const search *s, const csv_row *row)
{
    size_t words = 0;
    for (size_t c = 0; c < row->count; c++)
        words += is_word(s, cell_at(s, row, c));
    return words;
}

static bool looks_like_data(const search *s, const csv_row *row)
{
    size_t values = 0;
    for (size_t c = 0; c < s->width; c++) {
        if (s->holds_values[c] && is_word(s, cell_at(s, row, c)))
            return false;
        values += s->holds_values[c] && csv_is_value(cell_at(s, row, c));
    }
    return values > 0;
}

/* Names may be numbers, such as years: then the row is a header if it has a word that the caller
 * expects, or all that a model expects, unless those are mere positions. */
static bool has_expected_names(const search *s, const csv_row *row)
{
    const names *expected = s->request->expected;
    size_t found = 0;
    bool are_positions = true;
    for (size_t c = 0; c < row->filled; c++) {
        span text = cell_at(s, row, c);
        size_t index = names_find_bytes(expected, text.start, text.length);
        if (index == NAME_ABSENT)
            continue;
        if (is_word(s, text))
            return true;
        found++;
        are_positions &= strtoul(expected->items[index], NULL, 10) - 1 <= s->width;
    }
    return s->request->may_lack_header && found == expected->count && !are_positions;
}

static bool is_better_header(const search *s, const csv_row *row, const csv_row *best)
{
    bool is_expected = has_expected_names(s, row);
    return is_expected != has_expected_names(s, best)
               ? is_expected
               : count_filled(s, row) > count_filled(s, best);
}

/* The likeliest header above the data, or NULL. `*data` becomes the first row of data. */
static const csv_row *find_named_row(const search *s, const csv_row **data)
{
    const csv_row *best = NULL, *end = s->piece->rows + s->piece->row_count;
    size_t seen = 0;
    for (*data = s->piece->rows; *data < end && seen < MOST_TITLE_ROWS; ++*data) {
        if (!is_table_row(s, *data))
            continue;
        bool is_padded_title = 2 * count_filled(s, *data) <= s->width && count_words(s, *data);
        if (looks_like_data(s, *data) && !is_padded_title)
            break;
        if (!best || is_better_header(s, *data, best))
            best = *data;
        seen++;
    }
    return best;
}

static status add_column(const search *s, span name)
{
    table *t = s->table;
    field f = {.kind = FIELD_TEXT, .type = ELEMENT_FLOAT64, .width = 1};
    if (t->is_headerless)
        TRY(pool_format(&t->memory, &f.name, "%zu", t->names.count + 1));
    else if (!name.length)
        TRY(pool_format(&t->memory, &f.name, UNNAMED "%zu", t->names.count));
    else
        TRY(pool_format(&t->memory, &f.name, "%.*s", (int)name.length, name.start));
    size_t earlier = names_find(&t->names, f.name);
    if (earlier != NAME_ABSENT)
        return REFUSE("%s: columns %zu and %zu are both named '%s'; rename one, or add "
                      "--no-header if that row is data",
                      t->path, earlier + 1, t->names.count + 1, f.name);
    return table_add_field(t, f);
}

static bool counts_from_zero(const search *s, const csv_row *row)
{
    for (size_t c = 0; c < s->width; c++)
        if (number_read_plain(cell_at(s, row, c), '\0') != (double)c)
            return false;
    return s->width > 1;
}

/* Names columns by `count` of the row's cells, after any unnamed ones; with no row, by number. */
static status add_columns(const search *s, const csv_row *row, size_t first_cell, size_t count)
{
    s->table->is_headerless = !row;
    s->table->is_numbered = !row || (count == s->width && counts_from_zero(s, row));
    for (size_t c = count; c < s->width; c++)
        TRY(add_column(s, span_of("")));
    for (size_t c = 0; row && c < count; c++) {
        span name = cell_at(s, row, first_cell + c);
        if (c == 0 && row->is_comment)
            span_take(&name, "#");
        TRY(add_column(s, span_trim(name)));
    }
    return STATUS_OK;
}

/* Not a number with a remark, such as <0.1 or 5 kg, though 1/s and 10^3 Pa are units. */
static bool could_be_unit(span word)
{
    return word.length && !strchr("<>~023456789", *word.start);
}

/* A row that has no value where the table has them, but for the unit 1, and two signs of units: a
 * word there, brackets around it, or nothing in a column of text. */
static bool holds_units(const search *s, const csv_row *row)
{
    size_t words = 0, signs = 0, ones = 0;
    for (size_t c = 0; c < s->width; c++) {
        span text = cell_at(s, row, c);
        if (!s->holds_values[c]) {
            signs += !text.length || span_is(text, "-");
        } else if (span_is(text, "1")) {
            ones++;
        } else if (is_word(s, text) && could_be_unit(text)) {
            words++;
            signs += strchr("[(", *text.start) ? 2 : 1;
        } else if (is_word(s, text) || csv_is_value(text)) {
            return false;
        }
    }
    return words > ones && signs >= 2;
}

static const csv_row *skip_units(const search *s, const csv_row *row)
{
    const csv_row *end = s->piece->rows + s->piece->row_count, *data = row;
    for (; row < end && s->table->unit_rows < MOST_UNIT_ROWS; row++) {
        if (!row->filled || (row->is_comment && !is_table_row(s, row)))
            continue;
        if (!csv_row_fits(row, s->width) || !holds_units(s, row))
            break;
        data = row + 1;
        s->table->unit_rows++;
    }
    return data;
}

/* R starts each row with a name that the header leaves out. They are all different, and no
 * measurements; and its rows are full, unlike those that only a stray last cell makes longer. */
static status check_row_names(const search *s, const csv_row *data)
{
    names seen = {0};
    status result = STATUS_OK;
    const csv_row *longer = NULL, *end = s->piece->rows + s->piece->row_count;
    bool are_names = true;
    for (const csv_row *row = data; row < end && result == STATUS_OK; row++) {
        if (!is_table_row(s, row))
            continue;
        span name = cell_at(s, row, 0);
        bool has_fraction = fabs(fmod(number_read_plain(name, '.'), 1)) > 0;
        longer = !longer && row->filled == s->width ? row : longer;
        are_names &= row->filled == s->width && !has_fraction &&
                     names_find_bytes(&seen, name.start, name.length) == NAME_ABSENT;
        result = names_add_bytes(&seen, name.start, name.length);
    }
    names_free(&seen);
    if (result || are_names)
        return result;
    return csv_refuse_row(s->table, (longer ? longer : data)->line + 1, s->width, s->width - 1);
}

/* A row's cells, less a comment's # that stands alone. */
static range name_cells(const search *s, const csv_row *row)
{
    return (range){row->is_comment && span_is(cell_at(s, row, 0), "#"), row->filled};
}

/* The nearest row above the data; or the one above that, if it alone has a name that is expected,
 * for then the nearest holds units. */
static const csv_row *find_row_above(const search *s, const csv_row *data)
{
    const csv_row *above = data - 1;
    while (above > s->piece->rows && !above->filled)
        above--;
    bool has_names_above = above > s->piece->rows &&
                           range_length(name_cells(s, above - 1)) == s->width &&
                           has_expected_names(s, above - 1) && !has_expected_names(s, above);
    return above - has_names_above;
}

/* The row above the data may be a header that does not fit: a comment, as NumPy and simulations
 * write it, or one cell short, as R writes it. Adds the columns if so. */
static status try_row_above(const search *s, const csv_row *data)
{
    const csv_row *above = find_row_above(s, data);
    range cells = name_cells(s, above);
    size_t count = range_length(cells);
    if (count_words(s, above) - cells.begin <= count / 2)
        return STATUS_OK;
    bool lacks_one = count == s->width - 1 && count > 1 && !above->is_comment;
    if (lacks_one && !csv_keeps_doubtful_rows(s->table))
        TRY(check_row_names(s, data));
    if (count == s->width || lacks_one)
        return add_columns(s, above, cells.begin, count);
    if (count > 1 && !above->is_comment && !s->request->options->header)
        return csv_refuse_row(s->table, data->line + 1, data->count, count);
    return STATUS_OK;
}

/* With no header, only rows of words can be passed over as titles. */
static const csv_row *skip_titles(const search *s)
{
    const csv_row *row = s->piece->rows, *end = row + s->piece->row_count;
    while (row < end && !is_table_row(s, row) &&
           (row->is_comment || count_words(s, row) || !row->filled))
        row++;
    return row;
}

static status name_columns(const search *s, const csv_row **data)
{
    const data_options *options = s->request->options;
    const csv_row *header = find_named_row(s, data);
    /* Where no column holds values, nothing shows whether the first row is names. */
    bool is_as_usual = options->usual.is_headerless && !options->header &&
                       !memchr(s->holds_values, true, s->width) &&
                       !(header && span_is(cell_at(s, header, 0), "1"));
    if (options->no_header || is_as_usual) {
        *data = skip_titles(s);
        return add_columns(s, NULL, 0, 0);
    }
    if (!header && *data == s->piece->rows + s->piece->row_count)
        return REFUSE("%s has no table in it: only comments or empty rows", s->table->path);
    if (header || options->header || has_expected_names(s, *data)) {
        header = header ? header : *data;
        *data = csv_keeps_doubtful_rows(s->table) ? header + 1 : skip_units(s, header + 1);
        return add_columns(s, header, 0, s->width);
    }
    if (*data > s->piece->rows)
        TRY(try_row_above(s, *data));
    if (s->table->names.count)
        return STATUS_OK;
    if (!s->request->may_lack_header || counts_from_zero(s, *data))
        return REFUSE("%s, line %zu: the first row holds numbers, not names; add --no-header if "
                      "it is data (the columns are then 1 to %zu), or --header if these are names",
                      s->table->path, (*data)->line + 1, s->width);
    *data = skip_titles(s);
    return add_columns(s, NULL, 0, 0);
}

status csv_find_header(table *t, const table_request *request, const csv_piece *piece, size_t width,
                       size_t *first_row)
{
    if (request->options->header && request->options->no_header)
        return REFUSE("--header and --no-header contradict each other; give one");
    if (width > MOST_CSV_COLUMNS)
        return REFUSE("%s has %zu columns, past the limit of %d; store it as an HDF5 array",
                      t->path, width, MOST_CSV_COLUMNS);
    search s = {t, request, piece, width, NULL};
    TRY(ALLOCATE(&t->memory, s.holds_values, width));
    find_value_columns(&s);
    const csv_row *data = NULL;
    TRY(name_columns(&s, &data));
    *first_row = (size_t)(data - piece->rows);
    return STATUS_OK;
}

status csv_refuse_row(const table *t, size_t line, size_t cells, size_t width)
{
    return REFUSE("%s, line %zu: the row has %zu cell%s but the table has %zu column%s; %s, or "
                  "name the delimiter with --delimiter",
                  t->path, line, cells, cells == 1 ? "" : "s", width, width == 1 ? "" : "s",
                  cells < width ? "complete or remove the row"
                                : "put quotes around text that contains the delimiter");
}
