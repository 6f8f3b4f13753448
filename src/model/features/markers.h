/* The numbers that stand for a missing value in a raw row: those that --missing named, and the fill
 * values of the training files. */
#pragma once

#include "model/features/featuriser.h"

/* Sets the featuriser's `markers`. */
status markers_prepare(featuriser *f, pool *memory, const schema *s);

/* Writes or reads its `fill_values`. */
status markers_exchange(featuriser *f, archive *a, pool *memory);
