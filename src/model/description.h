/* Everything about a model that is not an array of numbers, as JSON. */
#pragma once

#include "model/model.h"

/* A single network's may leave out its columns, which are the task, the schema and the labels. */
status description_write(const model *m, bool with_columns, pool *memory, const char **text);

/* Fills in any columns, and then the objective and network shape or the number of members. False if
 * they make no sense. */
bool description_read(model *m, bool with_columns, const char *text);

/* New values, as the description has them: a column; a network's inputs and its layers' outputs. */
json_t *description_of_column(const column *c);
json_t *description_of_sizes(const network *n);
