/* The built-in example: points on three interleaved spirals, labelled by their arm. */
#pragma once

#include "base/status.h"

/* Writes it as an HDF5 dataset with `x` and `y`. */
status example_write(const char *path);
