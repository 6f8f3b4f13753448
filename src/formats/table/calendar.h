/* Times as the CF conventions count them: so many steps since a date, in some calendar. */
#pragma once

#include <stdbool.h>

typedef enum {
    CALENDAR_STANDARD, /* Julian until October 1582, and then Gregorian */
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_365_DAYS,
    CALENDAR_366_DAYS,
    CALENDAR_360_DAYS,
    CALENDAR_UNKNOWN
} calendar;

typedef struct {
    calendar calendar;
    double step;   /* in seconds */
    double origin; /* in seconds since the start of 1970; in a made-up calendar, of its own 1970 */
} time_units;

calendar calendar_named(const char *name);

/* Reads units such as "days since 2000-01-01 12:00". False if they are anything else. Months and
 * years are steps only in a calendar where they have one length. */
bool time_units_read(const char *text, const char *calendar_name, time_units *units);

/* Seconds since 1970-01-01 UTC. A made-up calendar's times keep their year, season and hour. */
double time_to_date(const time_units *units, double steps);
