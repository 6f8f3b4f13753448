/* IDX files, the format of MNIST: one big-endian array, plain or gzip. */
#pragma once

#include "formats/table/table.h"
#include "store/table_writer.h"

/* The shape of a row of one of the table's fields: x, and y if there are labels. */
row_shape idx_shape(const table *t, size_t index);

/* The batch's values of a field, in this machine's byte order. */
const void *idx_batch(const table *t, size_t index);
