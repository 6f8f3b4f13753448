/* Everything about a model that is not an array of numbers, as JSON. */
#pragma once

#include "model/model.h"

status description_write(const model *m, pool *memory, const char **text);

/* Fills in the schema, labels, objective and network shape. False if they make no sense. */
bool description_read(model *m, const char *text);
