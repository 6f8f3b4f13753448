/* What a model takes and gives, and how it came to be: for people, where outline.h is for programs
 * that rebuild it. It goes column by column, and leaves out the arithmetic. */
#pragma once

#include "model/model.h"

/* A new object, as docs/inspecting.md describes it; or NULL for lack of memory. */
json_t *info_describe(const model *m);
