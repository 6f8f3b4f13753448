/* HDF5 attributes that hold one text or one integer. Private to src/store. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>

bool attribute_write_text(hid_t object, const char *name, const char *text);
bool attribute_write_integer(hid_t object, const char *name, int64_t value);

/* False unless it is one string, of fixed or variable length. A longer one is cut to fit. */
bool attribute_read_text(hid_t object, const char *name, char *text, size_t size);

/* The bytes in its one element, or 0. */
size_t attribute_size(hid_t object, const char *name);

/* False unless it is one number. */
bool attribute_read_integer(hid_t object, const char *name, int64_t *value);
