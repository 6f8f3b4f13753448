/* Dates and times from text and to text, as seconds since 1970-01-01 00:00 UTC. */
#pragma once

#include "base/span.h"

enum { DATE_SIZE = 48 };

/* Reads 2024-03-05, 2024/3/5, 5.3.2024, 5 Mar 2024, March 5, 2024 and, by `day_first`, 5/3/2024
 * or 3/5/2024. A time and a zone may follow; with no zone it is UTC. NaN if it is not a date. */
double date_read(span text, bool day_first);

/* Writes ISO 8601 and no NUL, and returns its end. */
char *date_write(char *to, double seconds);
