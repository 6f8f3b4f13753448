/* All that a model computes, spelt out for a program that rebuilds it in another form, as
 * ffnn_export does. Such a program then needs to know nothing of the model file. */
#pragma once

#include "model/model.h"

/* The JSON that docs/library.md describes. As with snprintf, `*length` is that of the whole text.
 */
status outline_write(const model *m, const names *input_names, char *text, size_t size,
                     size_t *length);

/* Copies the tensor of this name, with no padding. It must have `count` values. */
status outline_copy_tensor(const model *m, const char *name, float *values, size_t count);
