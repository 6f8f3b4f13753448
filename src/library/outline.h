/* All that a model computes, spelt out for a program that rebuilds it in another form, as
 * ffnn_export does. Such a program then needs to know nothing of the model file. */
#pragma once

#include "model/model.h"

/* A new object, as docs/library.md describes it; or NULL for lack of memory. */
json_t *outline_describe(const model *m, const names *input_names);

/* Copies the tensor of this name, with no padding. It must have `count` values. */
status outline_copy_tensor(const model *m, const char *name, float *values, size_t count);
