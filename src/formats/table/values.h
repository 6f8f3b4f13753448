/* Values as a binary file stores them, turned into doubles or text. */
#pragma once

#include "formats/table/table.h"
#include "store/catalog.h"

/* Fills `width` doubles for each row, with rows `stride` doubles apart. */
void values_widen(element_type type, stored_rows rows, size_t width, double *to, size_t stride);

/* Masks and unpacks doubles, laid out as values_widen left them. */
void values_unpack(const packing *p, size_t rows, size_t width, double *values, size_t stride);

/* One value as text, exactly. A number is written into `room`, of NUMBER_SIZE bytes. */
span values_text(element_type type, size_t size, const char *value, char *room);

/* A field's number as text, by its kind: `value` once unpacked, and `stored` as the file has it.
 * `room` has DATE_SIZE bytes. */
span values_number_text(const field *f, double value, element_type type, const char *stored,
                        char *room);
