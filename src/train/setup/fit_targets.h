/* Fitting a model to its targets: their activations, scales and weights in the loss, and the last
 * layer's first biases and units for the noise. */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

/* For a new regression whose labels are set. */
status fit_regression_targets(model *m, const settings *s, const statistics *v);

/* Refuses an --output-activation that differs from that of a model which is trained further. */
status fit_check_activations(model *m, const settings *s);

/* Applies --target-weights. Without that option, a model keeps the weights that it has. */
status fit_target_weights(model *m, const settings *s, const statistics *v);

/* Gives a model whose loss is set unscaled error bars if it learns its noise, and otherwise none.
 * One that is trained further gains or loses the last layer's units for the noise. */
status fit_error_bars(model *m, const statistics *v);

/* Makes a new network's noise the same in every row. A random one is tiny in some, which would
 * then have nearly all of the first gradients. */
void fit_even_noise(const model *m);

/* Moves a new regression's last biases so that its outputs start near the targets' means. */
status fit_last_biases(const model *m, const statistics *v);

/* Whether one far value can pull the fit only so hard. */
bool loss_is_robust(loss_kind loss);
