/* Numbers from text and to text. What is read is rounded exactly as strtod rounds it. */
#pragma once

#include "base/span.h"

enum { NUMBER_SIZE = 32 }; /* room for any number that is written */

/* A sign, digits, the `decimal` mark and an exponent (E or Fortran's D); or else NaN. */
double number_read_plain(span text, char decimal);

/* The same, and what spreadsheets show: thousands separators, a currency sign, a percentage,
 * a negative in brackets, a typographic or trailing minus, and infinity. Also Fortran's 0.25-110.
 */
double number_read(span text, char decimal);

/* Each writes a number and no NUL, and returns its end. This one rounds to at most 17 digits. */
char *number_write(char *to, double value, int digits);

/* The fewest digits that read back as the same double, or as the same float. */
char *number_write_exactly(char *to, double value, bool is_float);

/* The same for a double, as a string. */
typedef struct {
    char text[NUMBER_SIZE];
} number_text;
number_text number_describe(double value);

/* Whether all of `text` is one finite number, as C writes them. */
bool number_parse(const char *text, double *value);

/* The number in an environment variable, or `otherwise` if it is unset or holds none. */
double number_from_environment(const char *name, double otherwise);

bool floats_are_finite(const float *values, size_t count);
bool doubles_are_finite(const double *values, size_t count);
