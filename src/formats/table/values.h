/* Values as a binary file stores them, turned into doubles or text. */
#pragma once

#include "base/span.h"
#include "store/catalog.h"

/* Fills `width` doubles for each row, with rows `stride` doubles apart. */
void values_widen(element_type type, stored_rows rows, size_t width, double *to, size_t stride);

/* Masks and unpacks doubles, laid out as values_widen left them. */
void values_unpack(const packing *p, size_t rows, size_t width, double *values, size_t stride);

/* One value as text, exactly. A number is written into `room`, of NUMBER_SIZE bytes. */
span values_text(element_type type, size_t size, const char *value, char *room);
