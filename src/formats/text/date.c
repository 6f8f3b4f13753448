/* Reads the usual ways of writing a date, and writes the standard one. */
#include "formats/text/date.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, SHORTEST_DATE = 6, LONGEST_DATE = 48 };

typedef struct {
    int year, month, day;
} civil_date;

static bool take_number(span *s, size_t fewest, size_t most, int *value)
{
    size_t count = 0;
    for (*value = 0; count < most && count < s->length && is_digit(s->start[count]); count++)
        *value = *value * 10 + s->start[count] - '0';
    if (count >= fewest)
        *s = (span){s->start + count, s->length - count};
    return count >= fewest;
}

static bool take_month_name(span *s, int *month)
{
    static const char *const starts[] = {"jan", "feb", "mar", "apr", "may", "jun",
                                         "jul", "aug", "sep", "oct", "nov", "dec"};
    static const char *const ends[] = {"uary", "ruary", "ch",     "il",   "",      "e",
                                       "y",    "ust",   "tember", "ober", "ember", "ember"};
    for (int m = 0; m < 12; m++)
        if (span_take(s, starts[m])) {
            span_take(s, ends[m]);
            *month = m + 1;
            return true;
        }
    return false;
}

/* The separator that comes next, or one that cannot be taken. */
static const char *next_separator(span s)
{
    int c = s.length ? *s.start : 0;
    return c == '/' ? "/" : c == '.' ? "." : c == ' ' ? " " : "-";
}

/* Two digits mean 1969 to 2068, as in POSIX. */
static bool take_year(span *s, bool may_be_short, int *year)
{
    if (take_number(s, 4, 4, year))
        return true;
    if (!may_be_short || !take_number(s, 2, 2, year))
        return false;
    *year += *year < 69 ? 2000 : 1900;
    return true;
}

static bool take_date_after_year(span *s, civil_date *d)
{
    const char *separator = next_separator(*s);
    return *separator != ' ' && span_take(s, separator) && take_number(s, 1, 2, &d->month) &&
           span_take(s, separator) && take_number(s, 1, 2, &d->day);
}

static bool take_date_after_number(span *s, int first, bool day_first, civil_date *d)
{
    const char *separator = next_separator(*s);
    if (!span_take(s, separator))
        return false;
    d->day = first;
    if (take_month_name(s, &d->month))
        return span_take(s, separator) && take_year(s, true, &d->year);
    if (*separator == ' ' || !take_number(s, 1, 2, &d->month))
        return false;
    if (!day_first && *separator != '.')
        *d = (civil_date){.month = first, .day = d->month};
    return span_take(s, separator) && take_year(s, *separator == '/', &d->year);
}

static bool take_date(span *s, bool day_first, civil_date *d)
{
    int first = 0;
    if (take_number(s, 4, 4, &d->year))
        return take_date_after_year(s, d);
    if (take_number(s, 1, 2, &first))
        return take_date_after_number(s, first, day_first, d);
    return take_month_name(s, &d->month) && span_take(s, " ") && take_number(s, 1, 2, &d->day) &&
           (span_take(s, ", ") || span_take(s, " ")) && take_year(s, false, &d->year);
}

/* Counts years from March, so that a leap day ends one, and from -400, so that none is negative. */
static int days_since_1970(civil_date d)
{
    enum { DAYS_TO_1970 = 719468 + 146097 };
    int year = d.year + 400 - (d.month < 3), month = (d.month + 9) % 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + d.day - 1 -
           DAYS_TO_1970;
}

static bool exists(civil_date d)
{
    civil_date next_month = {d.year + d.month / 12, d.month % 12 + 1, 1};
    return d.month >= 1 && d.month <= 12 && d.day >= 1 &&
           days_since_1970(d) < days_since_1970(next_month);
}

static double take_fraction(span *s)
{
    double digits = 0, unit = 1;
    if (span_take(s, ".") || span_take(s, ","))
        for (int digit = 0; take_number(s, 1, 1, &digit); unit *= 10)
            digits = digits * 10 + digit;
    return digits / unit;
}

static double take_time(span *s)
{
    int hour = 0, minute = 0, second = 0;
    if (!take_number(s, 1, 2, &hour) || !span_take(s, ":") || !take_number(s, 2, 2, &minute) ||
        (span_take(s, ":") && !take_number(s, 2, 2, &second)))
        return NAN;
    double fraction = take_fraction(s);
    span_take(s, " ");
    bool afternoon = span_take(s, "pm");
    if (afternoon || span_take(s, "am"))
        hour = hour > 12 ? 99 : hour % 12 + 12 * afternoon;
    if (hour > 24 || minute > 59 || second > 60)
        return NAN;
    return hour * HOUR + minute * MINUTE + second + fraction;
}

/* Seconds ahead of UTC. */
static double take_zone(span *s)
{
    span_take(s, " ");
    if (span_take(s, "z") || ((span_take(s, "utc") || span_take(s, "gmt")) && !s->length))
        return 0;
    int sign = span_take(s, "+") ? 1 : span_take(s, "-") ? -1 : 0, hours = 0, minutes = 0;
    if (sign && !take_number(s, 1, 2, &hours))
        return NAN;
    if (sign && (span_take(s, ":") || s->length) && !take_number(s, 2, 2, &minutes))
        return NAN;
    return sign * (hours * HOUR + minutes * MINUTE);
}

double date_read(span text, bool day_first)
{
    civil_date d = {0};
    if (text.length < SHORTEST_DATE || text.length > LONGEST_DATE ||
        !take_date(&text, day_first, &d) || !exists(d))
        return NAN;
    double seconds = (double)days_since_1970(d) * DAY;
    if (span_take(&text, "T") || span_take(&text, " ") || span_take(&text, ", ")) {
        seconds += take_time(&text);
        seconds -= take_zone(&text);
    }
    return text.length ? NAN : seconds;
}

char *date_write(char *to, double seconds)
{
    time_t whole = fabs(seconds) < 1e12 ? (time_t)floor(seconds) : 0;
    struct tm parts;
    gmtime_r(&whole, &parts);
    to += strftime(to, DATE_SIZE, fmod(seconds, DAY) == 0 ? "%F" : "%FT%T", &parts);
    double microseconds = fmin(rint((seconds - floor(seconds)) * 1e6), 999999);
    return microseconds > 0 ? to + sprintf(to, ".%06.0f", microseconds) : to;
}
