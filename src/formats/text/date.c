/* Reads a date as a few numbers and names, whose shape tells which is which, and writes the
 * standard form. */
#include "formats/text/date.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/sizes.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, SHORTEST_DATE = 6, LONGEST_DATE = 64 };

/* A month of a year outside these, such as 4711-03, is more likely a code. */
enum { EARLIEST_LIKELY_YEAR = 1600, LATEST_LIKELY_YEAR = 2300 };

typedef struct {
    int year, month, day;
} civil_date;

/* The parts of a date as they were written. */
typedef struct {
    char shape[4]; /* Y for four digits, n for one or two, b for a month's name, q for a quarter */
    int values[3];
    char separator; /* between all the parts, or 0 if they differ */
    bool is_padded; /* no number has just one digit */
} date_parts;

static const struct {
    char shape[4];
    char meaning[4];        /* ? is the day or the month, by the order that is asked for */
    const char *separators; /* or NULL for any */
    bool needs_padding;
} FORMS[] = {
    {"Ynn", "ymd", "-/.", false}, {"nnY", "??y", "-/", false}, {"nnY", "dmy", ".", false},
    {"nnn", "??y", "/", false},   {"nnn", "dmy", ".", true},   {"nbY", "dmy", NULL, false},
    {"nbn", "dmy", NULL, false},  {"bnY", "mdy", NULL, false}, {"bnn", "mdy", NULL, false},
    {"Ybn", "ymd", NULL, false},  {"Yn", "ym", "-/", true},    {"nY", "my", "-/", true},
    {"Yb", "ym", NULL, false},    {"bY", "my", NULL, false},   {"Yq", "ym", NULL, false},
    {"qY", "my", NULL, false},
};

static char peek(span s, size_t at)
{
    return at < s.length ? s.start[at] : '\0';
}

static bool is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static void skip(span *s, size_t count)
{
    *s = (span){s->start + count, s->length - count};
}

/* Takes one of the characters and returns it, or else 0. */
static inline char take_one_of(span *s, const char *characters)
{
    for (char next = peek(*s, 0); *characters; characters++)
        if (next == *characters) {
            skip(s, 1);
            return next;
        }
    return '\0';
}

static size_t count_digits(span s)
{
    size_t count = 0;
    while (is_digit(peek(s, count)))
        count++;
    return count;
}

static bool take_number(span *s, size_t fewest, size_t most, int *value)
{
    size_t count = 0;
    for (*value = 0; count < most && is_digit(peek(*s, count)); count++)
        *value = *value * 10 + s->start[count] - '0';
    if (count >= fewest)
        skip(s, count);
    return count >= fewest;
}

/* Takes one of the names, or three or more of its first letters. Returns its number from 1. */
static int take_name(span *s, const char *const *list, int count)
{
    size_t length = 0;
    while (is_letter(peek(*s, length)))
        length++;
    for (int i = 0; length >= 3 && i < count; i++)
        if ((*s->start | 0x20) == *list[i] && length <= strlen(list[i]) &&
            strncasecmp(s->start, list[i], length) == 0) {
            skip(s, length);
            return i + 1;
        }
    return 0;
}

static void skip_weekday(span *s)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    if (take_name(s, days, COUNT_OF(days)))
        while (take_one_of(s, "., "))
            continue;
}

/* Takes a part and returns its letter in a shape, or else 0. */
static char take_part(span *s, int *value)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t digits = count_digits(*s);
    if (digits == 4 && take_number(s, 4, 4, value))
        return 'Y';
    if (digits <= 2 && take_number(s, 1, 2, value)) {
        if (is_letter(peek(*s, 1)))
            (void)(span_take(s, "st") || span_take(s, "nd") || span_take(s, "rd") ||
                   span_take(s, "th"));
        return 'n';
    }
    if (take_one_of(s, "Qq") && take_number(s, 1, 1, value)) {
        *value = 3 * *value - 2;
        return 'q';
    }
    return (*value = take_name(s, months, COUNT_OF(months))) ? 'b' : '\0';
}

/* A mark, a space, or a mark and then a space, which counts as a space. */
static char take_separator(span *s)
{
    char mark = take_one_of(s, "-/.,");
    return take_one_of(s, " ") ? ' ' : mark;
}

/* Stops before a time, or before whatever else is no part. */
static date_parts take_parts(span *s)
{
    date_parts p = {.is_padded = true};
    for (size_t i = 0; i < COUNT_OF(p.values); i++) {
        span rest = *s;
        char separator = i ? take_separator(&rest) : '\0';
        size_t digits = count_digits(rest);
        if ((separator == ' ' && digits <= 2 && peek(rest, digits) == ':') ||
            !(p.shape[i] = take_part(&rest, &p.values[i])))
            break;
        p.separator = i == 1 || separator == p.separator ? separator : '\0';
        p.is_padded &= digits != 1;
        *s = rest;
    }
    return p;
}

/* Two forms do not start with their three parts: 20240325T1430, and Mar 25 14:30:00 2024. */
static date_parts find_parts(span *s)
{
    int digits = 0;
    if (peek(*s, 8) == 'T' && take_number(s, 8, 8, &digits))
        return (date_parts){"Ynn", {digits / 10000, digits / 100 % 100, digits % 100}, '-', true};
    date_parts p = take_parts(s);
    if (strcmp(p.shape, "bn") != 0 || s->length < strlen(" 0:00 2024"))
        return p;
    s->length -= strlen(" 2024");
    span year = {s->start + s->length, strlen(" 2024")};
    if (take_one_of(&year, " "))
        p.shape[2] = take_number(&year, 4, 4, &p.values[2]) ? 'Y' : '\0';
    return p;
}

/* What each part is, or NULL. */
static const char *find_meaning(const date_parts *p, bool day_first)
{
    for (size_t i = 0; i < COUNT_OF(FORMS); i++)
        if (memcmp(FORMS[i].shape, p->shape, sizeof p->shape) == 0 &&
            (p->is_padded || !FORMS[i].needs_padding) &&
            (!FORMS[i].separators || (p->separator && strchr(FORMS[i].separators, p->separator))))
            return *FORMS[i].meaning != '?' ? FORMS[i].meaning : day_first ? "dmy" : "mdy";
    return NULL;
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
    if (take_one_of(s, ".,"))
        for (int digit = 0; take_number(s, 1, 1, &digit); unit *= 10)
            digits = digits * 10 + digit;
    return digits / unit;
}

/* The hours that AM or PM adds to an hour from 0 to 11, or -1 if neither follows. */
static int take_half_of_day(span *s)
{
    span rest = *s;
    take_one_of(&rest, " ");
    char letter = take_one_of(&rest, "aApP");
    if (!letter || !(span_take(&rest, "m") || span_take(&rest, ".m.")))
        return -1;
    *s = rest;
    return (letter | 0x20) == 'p' ? 12 : 0;
}

/* After ISO 8601's T the colons may be left out, and the minutes too. */
static double take_time(span *s, bool is_iso)
{
    int values[3] = {0};
    size_t count = take_number(s, 1, 2, &values[0]);
    while (count && count < COUNT_OF(values) &&
           (take_one_of(s, ":") || (is_iso && is_digit(peek(*s, 0)))))
        if (!take_number(s, 2, 2, &values[count++]))
            return NAN;
    double fraction = count > 1 ? take_fraction(s) : 0;
    int half = take_half_of_day(s);
    if (count < (is_iso || half >= 0 ? 1U : 2U) || values[0] > (half < 0 ? 24 : 12) ||
        values[1] > 59 || values[2] > 60)
        return NAN;
    int hour = half < 0 ? values[0] : values[0] % 12 + half;
    return hour * HOUR + values[1] * MINUTE + values[2] + fraction;
}

/* Seconds ahead of UTC. */
static double take_zone(span *s)
{
    take_one_of(s, " ");
    if (!s->length || take_one_of(s, "Zz") ||
        ((span_take(s, "utc") || span_take(s, "gmt")) && !s->length))
        return 0;
    int sign = take_one_of(s, "+") ? 1 : take_one_of(s, "-") ? -1 : 0, hours = 0, minutes = 0;
    if (sign && !take_number(s, 1, 2, &hours))
        return NAN;
    if (sign && (take_one_of(s, ":") || s->length) && !take_number(s, 2, 2, &minutes))
        return NAN;
    return sign * (hours * HOUR + minutes * MINUTE);
}

/* All that follows a date. */
static double read_time_and_zone(span s)
{
    if (!s.length)
        return 0;
    char mark = take_one_of(&s, "Tt _:");
    if (!mark && !span_take(&s, ", "))
        return NAN;
    if (!is_digit(peek(s, 0)))
        span_take(&s, "at ");
    double seconds = take_time(&s, (mark | 0x20) == 't');
    seconds -= take_zone(&s);
    return s.length ? NAN : seconds;
}

date_reading date_read_from(span text, bool day_first, int first_year)
{
    date_reading found = {.seconds = NAN};
    if (text.length < SHORTEST_DATE || text.length > LONGEST_DATE)
        return found;
    skip_weekday(&text);
    date_parts p = find_parts(&text);
    const char *meaning = find_meaning(&p, day_first);
    if (!meaning)
        return found;
    civil_date d = {.day = 1};
    for (size_t i = 0; meaning[i]; i++) {
        *(meaning[i] == 'y' ? &d.year : meaning[i] == 'm' ? &d.month : &d.day) = p.values[i];
        found.has_short_year |= meaning[i] == 'y' && p.shape[i] == 'n';
    }
    if (found.has_short_year)
        d.year = first_year + (d.year + 100 - first_year % 100) % 100;
    bool is_likely = meaning[2] || (!text.length && d.year >= EARLIEST_LIKELY_YEAR &&
                                    d.year <= LATEST_LIKELY_YEAR);
    if (is_likely && exists(d))
        found.seconds = (double)days_since_1970(d) * DAY + read_time_and_zone(text);
    found.depends_on_order = meaning != find_meaning(&p, !day_first);
    return found;
}

double date_read(span text, bool day_first)
{
    return date_read_from(text, day_first, POSIX_FIRST_YEAR).seconds;
}

/* Two or three numbers with colons, of which the first has no upper bound. */
static double read_duration(span text)
{
    int first = 0, second = 0, third = 0;
    if (!take_number(&text, 1, 5, &first) || !take_one_of(&text, ":") ||
        !take_number(&text, 2, 2, &second) || second > 59)
        return NAN;
    bool has_three = take_one_of(&text, ":");
    if (has_three && (!take_number(&text, 2, 2, &third) || third > 59))
        return NAN;
    double seconds = has_three || !text.length ? first * HOUR + second * MINUTE + third
                                               : first * MINUTE + second;
    seconds += take_fraction(&text);
    return text.length ? NAN : seconds;
}

/* As Python and pandas write them: 1 day, 2:30:00 and -1 days +23:00:00. */
static double read_days_and_duration(span text)
{
    int sign = take_one_of(&text, "-") ? -1 : 1, days = 0;
    if (!take_number(&text, 1, 6, &days) || !span_take(&text, " day"))
        return NAN;
    while (take_one_of(&text, "s, +"))
        continue;
    return (double)sign * days * DAY + read_duration(text);
}

double date_read_clock(span text)
{
    if (peek(text, count_digits(text)) != ':')
        return read_days_and_duration(text);
    double seconds = read_duration(text);
    if (!isnan(seconds))
        return seconds;
    seconds = take_time(&text, false);
    return text.length ? NAN : seconds;
}

bool date_is_short_clock(span text)
{
    size_t digits = count_digits(text);
    return peek(text, digits) == ':' && text.length == digits + strlen(":00");
}

bool date_is_season(span text)
{
    int first = 0, second = 0;
    if (!take_number(&text, 4, 4, &first) || !(take_one_of(&text, "-/") || span_take(&text, "–")))
        return false;
    int next = text.length == 2 ? (first + 1) % 100 : first + 1;
    return take_number(&text, 2, 4, &second) && !text.length && second == next;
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
