/* What a model records of how it came to be: its settings, the names of its data, its metrics and
 * what wrote it. None of it changes a prediction. docs/formats.md describes the JSON. */
#pragma once

#include "learn/folds/results.h"

/* `stored` is from settings_to_json, and `is_fine_tuned` says that the run began from a model. */
status provenance_note_network(const trainer *t, json_t *stored, bool is_fine_tuned);

/* For the state's current weights, of which its metrics say nothing. */
status provenance_note_checkpoint(const trainer *t, json_t *stored, bool is_fine_tuned);

/* `t` has the plan from fold_run_plan. */
status provenance_note_folds(fold_results *made, const trainer *t, json_t *stored,
                             bool is_fine_tuned);
