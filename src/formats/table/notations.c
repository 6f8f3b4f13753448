/* Decimal marks and the order of dates, by the votes of cells. */
#include "formats/table/notations.h"

#include <math.h>

#include "base/number.h"

void votes_add(votes *v, span text)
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

status notations_settle(table *t, const data_options *options, const votes *by_column,
                        char delimiter)
{
    size_t width = t->names.count;
    const char *decimal = options->decimal;
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return REFUSE("--decimal takes . or , and not '%s'", decimal);
    consensus comma = {0}, day_first = {0};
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
