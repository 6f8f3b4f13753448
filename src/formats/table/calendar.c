/* Counts days in each of CF's calendars. */
#include "formats/table/calendar.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "base/span.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, END_OF_FEBRUARY = 59 };

calendar calendar_named(const char *name)
{
    static const struct {
        const char *name;
        calendar calendar;
    } known[] = {{"standard", CALENDAR_STANDARD},
                 {"gregorian", CALENDAR_STANDARD},
                 {"proleptic_gregorian", CALENDAR_GREGORIAN},
                 {"julian", CALENDAR_JULIAN},
                 {"noleap", CALENDAR_365_DAYS},
                 {"no_leap", CALENDAR_365_DAYS},
                 {"365_day", CALENDAR_365_DAYS},
                 {"all_leap", CALENDAR_366_DAYS},
                 {"366_day", CALENDAR_366_DAYS},
                 {"360_day", CALENDAR_360_DAYS}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_is(span_trim(span_of(name)), known[i].name))
            return known[i].calendar;
    return CALENDAR_UNKNOWN;
}

/* The days in each of its years, or 0 if they differ. */
static double year_length(calendar c)
{
    return c == CALENDAR_365_DAYS   ? 365
           : c == CALENDAR_366_DAYS ? 366
           : c == CALENDAR_360_DAYS ? 360
                                    : 0;
}

/* Days from the start of 1970 to the start of a year. */
static double year_start(calendar c, double year)
{
    if (year_length(c))
        return (year - 1970) * year_length(c);
    enum { JULIAN_DAYS_TO_1970 = 719164 }; /* from the Julian calendar's first day */
    double past = year - 1, julian = 365 * past + floor(past / 4) - JULIAN_DAYS_TO_1970;
    return c == CALENDAR_JULIAN ? julian : julian - floor(past / 100) + floor(past / 400) + 2;
}

static double day_number(calendar c, double year, int month, double day)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    if (c == CALENDAR_STANDARD) /* which is Gregorian from 1582-10-15 on */
        c = year * 10000 + month * 100 + day < 15821015 ? CALENDAR_JULIAN : CALENDAR_GREGORIAN;
    double start = year_start(c, year), length = year_start(c, year + 1) - start;
    int in_year =
        length == 360 ? 30 * (month - 1) : before[month - 1] + (length == 366 && month > 2);
    return start + in_year + day - 1;
}

static double step_seconds(span word, calendar c)
{
    static const struct {
        const char *name;
        double seconds;
    } steps[] = {{"nanosecond", 1e-9},
                 {"ns", 1e-9},
                 {"microsecond", 1e-6},
                 {"us", 1e-6},
                 {"millisecond", 1e-3},
                 {"msec", 1e-3},
                 {"ms", 1e-3},
                 {"second", 1},
                 {"sec", 1},
                 {"s", 1},
                 {"minute", MINUTE},
                 {"min", MINUTE},
                 {"hour", HOUR},
                 {"hr", HOUR},
                 {"h", HOUR},
                 {"day", DAY},
                 {"d", DAY},
                 {"week", 7 * DAY}};
    if (word.length > 2)
        span_take_end(&word, "s");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (span_is(word, steps[i].name))
            return steps[i].seconds;
    if (span_is(word, "month") && c == CALENDAR_360_DAYS)
        return 30 * DAY;
    return span_is(word, "year") ? year_length(c) * DAY : 0;
}

/* Reads up to three numbers with `separator` between them, and returns how many. */
static size_t read_parts(const char **at, char separator, double parts[3])
{
    size_t count = 0;
    for (; count < 3 && (!count || **at == separator) && is_digit((*at)[count > 0]); count++)
        parts[count] = strtod(*at + (count > 0), (char **)at);
    return count;
}

/* The seconds by which the zone that ends the text is ahead of UTC, or NaN. */
static double read_zone(const char *at)
{
    span rest = span_trim(span_of(at));
    if (!span_take(&rest, "UTC") && !span_take(&rest, "GMT"))
        span_take(&rest, "Z");
    rest = span_trim(rest);
    if (!rest.length)
        return 0;
    double parts[3] = {0}, sign = *rest.start == '-' ? -1 : 1;
    at = rest.start + (*rest.start == '-' || *rest.start == '+');
    if (!read_parts(&at, ':', parts) || at != rest.start + rest.length)
        return NAN;
    double minutes = parts[0] >= 100 ? floor(parts[0] / 100) * 60 + fmod(parts[0], 100)
                                     : parts[0] * 60 + parts[1];
    return sign * minutes * MINUTE;
}

static double read_origin(const char *at, calendar c)
{
    double date[3] = {0, 1, 1}, clock[3] = {0};
    at += strspn(at, " ");
    double sign = *at == '-' ? -1 : 1;
    at += *at == '-';
    if (!read_parts(&at, '-', date) || date[0] > 99999 || date[1] < 1 || date[1] > 12 ||
        date[2] < 1 || date[2] > 31)
        return NAN;
    at += strspn(at, " T");
    read_parts(&at, ':', clock);
    /* The calendars of history have no year 0. */
    double year = sign * date[0] + (sign < 0 && (c == CALENDAR_STANDARD || c == CALENDAR_JULIAN));
    return day_number(c, year, (int)date[1], date[2]) * DAY + clock[0] * HOUR + clock[1] * MINUTE +
           clock[2] - read_zone(at);
}

bool time_units_read(const char *text, const char *calendar_name, time_units *units)
{
    const char *since = strcasestr(text, " since ");
    calendar c = calendar_named(calendar_name);
    if (!since || c == CALENDAR_UNKNOWN)
        return false;
    *units = (time_units){c, step_seconds(span_trim((span){text, (size_t)(since - text)}), c),
                          read_origin(since + strlen(" since "), c)};
    return units->step > 0 && isfinite(units->origin);
}

double time_to_date(const time_units *units, double steps)
{
    double seconds = units->origin + steps * units->step, length = year_length(units->calendar);
    if (!length || !isfinite(seconds))
        return seconds;
    double days = floor(seconds / DAY), years = floor(days / length), day = days - years * length;
    double start = year_start(CALENDAR_GREGORIAN, 1970 + years);
    double real_length = year_start(CALENDAR_GREGORIAN, 1971 + years) - start;
    if (length == 360)
        day = floor(day * real_length / length);
    else if (day >= END_OF_FEBRUARY)
        day += real_length - length;
    return seconds + (start + day - days) * DAY;
}
