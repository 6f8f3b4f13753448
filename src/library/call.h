/* A library call's way through a model: on which threads, and row by row or in groups.
 *
 * Each thread computes in the kernels' float mode, and then gets its own back, exception flags
 * included. No thread is started in the kernels' mode, since it would inherit that as its own. */
#pragma once

#include "ffnn/ffnn.h"
#include "predict/row.h"

/* So many go one at a time, on the caller's thread. More are faster together. */
enum { CALL_FEW_ROWS = 8 };

ffnn_status call_predict(const row_predictor *p, const prediction *job);

/* The job's outputs are [count][outputs][inputs]. */
ffnn_status call_differentiate(const row_predictor *p, const prediction *job);
