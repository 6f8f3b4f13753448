/* Dates and times from text and to text, as seconds since 1970-01-01 00:00 UTC. */
#pragma once

#include "base/span.h"

enum { DATE_SIZE = 48, POSIX_FIRST_YEAR = 1969 };

typedef struct {
    double seconds; /* NaN if it is not a date */
    bool depends_on_order, has_short_year;
} date_reading;

/* Reads the forms that docs/data.md lists. `day_first` tells 5/3/2024 from 3/5/2024, and a year of
 * two digits is among the hundred from `first_year`. With no zone, a time is UTC. */
date_reading date_read_from(span text, bool day_first, int first_year);

/* Just the seconds, with short years as in POSIX. */
double date_read(span text, bool day_first);

/* The seconds in a time of day, such as 2:30 PM, or a duration, such as 125:30:00; or NaN.
 * Two numbers are hours and minutes, unless a fraction makes the second one seconds. */
double date_read_clock(span text);

/* Whether a clock is just two numbers, which could also be minutes and seconds. */
bool date_is_short_clock(span text);

/* Whether it is a year and the next, such as 2011-12, which may look like a month. */
bool date_is_season(span text);

/* Writes ISO 8601 and no NUL, and returns its end. */
char *date_write(char *to, double seconds);
