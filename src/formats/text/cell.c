/* Tells missing values, numbers, dates and words apart. */
#include "formats/text/cell.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"
#include "formats/text/date.h"

status missing_marks_make(pool *p, const names *texts, const names *real, missing_marks *marks)
{
    *marks = (missing_marks){.texts = texts, .real = real};
    TRY(ALLOCATE(p, marks->values, 2 * texts->count));
    for (size_t i = 0; i < texts->count; i++) {
        if (names_find(real, texts->items[i]) != NAME_ABSENT)
            return REFUSE("'%s' is named by both --missing and --not-missing, here or in training; "
                          "keep one of them",
                          texts->items[i]);
        double value = number_read(span_of(texts->items[i]), '.');
        if (!isnan(value))
            marks->values[marks->value_count++] = value;
        if (isinf(value))
            marks->values[marks->value_count++] = -value;
    }
    return STATUS_OK;
}

void missing_marks_apply(const missing_marks *marks, bool is_float, double *values, size_t count)
{
    for (size_t m = 0; m < marks->value_count; m++) {
        double mark = is_float ? (float)marks->values[m] : marks->values[m];
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == mark ? NAN : values[i];
    }
}

static bool is_spelled_missing(span text)
{
    static const char *const spellings[] = {"NA",  "NaN",  "N/A",  "null", "?",
                                            "NaT", "-nan", "#N/A", "<NA>", "\\N"};
    if (text.length > 4 || (text.length && !strchr("Nn?-#<\\", *text.start)))
        return false;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (span_is(text, spellings[i]))
            return true;
    return !text.length;
}

bool cell_is_missing(span text, notation n, const missing_marks *marks)
{
    if (is_spelled_missing(text))
        return !marks->real ||
               names_find_bytes(marks->real, text.start, text.length) == NAME_ABSENT;
    if (!marks->texts || !marks->texts->count)
        return false;
    double value = marks->value_count ? number_read(text, notation_decimal(n)) : NAN;
    for (size_t m = 0; m < marks->value_count; m++)
        if (value == marks->values[m])
            return true;
    return names_find_bytes(marks->texts, text.start, text.length) != NAME_ABSENT;
}

static bool differ(double one, double other)
{
    return !isnan(one) && !isnan(other) && one != other;
}

static bool number_is_ambiguous(span text, notation n, double value)
{
    bool in_doubt = n.point_in_doubt || (!n.comma_is_known && memchr(text.start, ',', text.length));
    return in_doubt && differ(value, number_read(text, ','));
}

/* Two digits from 38 to 68 are as likely a birth or a record as a plan for the future. */
static bool century_is_ambiguous(span text, notation n, bool day_first, date_reading date)
{
    enum { EARLIEST_YEAR = 1938 };
    return date.has_short_year && !n.first_year &&
           differ(date.seconds, date_read_from(text, day_first, EARLIEST_YEAR).seconds);
}

static cell_kind read_date(span text, notation n, double *value)
{
    int first_year = n.first_year ? n.first_year : POSIX_FIRST_YEAR;
    bool day_first = n.order == DATE_ORDER_DAY_FIRST;
    date_reading date = date_read_from(text, day_first, first_year);
    *value = date.seconds;
    if (n.order == DATE_ORDER_UNKNOWN && date.depends_on_order) {
        date_reading other = date_read_from(text, true, first_year);
        if (differ(date.seconds, other.seconds))
            return CELL_AMBIGUOUS;
        if ((day_first = isnan(date.seconds)))
            date = other;
    }
    if (isnan(*value = date.seconds))
        return CELL_WORD;
    return century_is_ambiguous(text, n, day_first, date) ? CELL_AMBIGUOUS : CELL_DATE;
}

static bool has_digit(span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (is_digit(text.start[i]))
            return true;
    return false;
}

cell_kind cell_read(span text, notation n, const missing_marks *marks, double *value)
{
    *value = NAN;
    if (cell_is_missing(text, n, marks))
        return CELL_MISSING;
    if (has_digit(text)) {
        cell_kind kind = read_date(text, n, value);
        if (kind != CELL_WORD)
            return kind;
        if (!isnan(*value = date_read_clock(text)))
            return CELL_NUMBER;
    }
    *value = number_read(text, notation_decimal(n));
    if (isnan(*value))
        return CELL_WORD;
    return number_is_ambiguous(text, n, *value) ? CELL_AMBIGUOUS : CELL_NUMBER;
}

bool cell_is_padded(span text)
{
    bool is_padded = text.length > 1 && *text.start == '0';
    for (size_t i = 1; is_padded && i < text.length; i++)
        is_padded = is_digit(text.start[i]);
    return is_padded;
}

double cell_read_boolean(span text)
{
    if (span_is(text, "true") || span_is(text, "yes"))
        return 1;
    return span_is(text, "false") || span_is(text, "no") ? 0 : NAN;
}

status cell_refuse(const char *place, span text, notation n, const char *expected)
{
    double value = 0;
    cell_kind kind = cell_read(text, n, &(missing_marks){0}, &value);
    if (isinf(value))
        return REFUSE("%s: the value is infinite (%.*s); correct it, or add --missing inf to "
                      "treat it as missing",
                      place, SPAN_SHOWN(text));
    notation with_century = n;
    with_century.first_year = POSIX_FIRST_YEAR;
    if (kind == CELL_AMBIGUOUS && read_date(text, with_century, &value) == CELL_DATE)
        return REFUSE("%s: the year in '%.*s' could be in either century; name the earliest year "
                      "that two digits stand for, as in --first-year 1930",
                      place, SPAN_SHOWN(text));
    if (kind == CELL_AMBIGUOUS && !isnan(date_read(text, true)))
        return REFUSE("%s: the date '%.*s' is ambiguous; add --date-order dmy if the day comes "
                      "first, or --date-order mdy",
                      place, SPAN_SHOWN(text));
    if (kind == CELL_AMBIGUOUS)
        return REFUSE("%s: '%.*s' is ambiguous, as its mark may separate thousands or decimals; "
                      "name the decimal mark with --decimal . or --decimal ,",
                      place, SPAN_SHOWN(text));
    char other = n.decimal_comma ? '.' : ',';
    if (kind == CELL_WORD && !isnan(number_read(text, other)))
        return REFUSE("%s: '%.*s' is not %s with the decimal mark '%c'; correct it, or add "
                      "--decimal %c",
                      place, SPAN_SHOWN(text), expected, notation_decimal(n), other);
    if (kind == CELL_NUMBER && value > 0 && strcmp(expected, "a date") == 0)
        return REFUSE("%s: '%.*s' is not a date but a number, with no origin or unit; write dates "
                      "as 2024-03-25 (in a spreadsheet, format the cells as dates), or add "
                      "--missing '%.*s' if it marks a missing value",
                      place, SPAN_SHOWN(text), SPAN_SHOWN(text));
    return REFUSE("%s: '%.*s' is not %s; correct it, or add --missing '%.*s' if it marks a "
                  "missing value",
                  place, SPAN_SHOWN(text), expected, SPAN_SHOWN(text));
}
