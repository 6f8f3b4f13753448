/* Refusals of rows that would give a wrong model or a wrong score. */
#pragma once

#include "model/model.h"
#include "train/rows/census.h"
#include "train/settings/settings.h"

/* `start` is the model that training starts from, or NULL. */
status check_training_rows(const census *rows, const settings *s, const model *start);

status check_held_out_rows(const census *held, const census *training, const settings *s,
                           const model *m);

/* The first option that has a value which BFGS cannot work with, or NULL; and its refusal. */
const char *option_against_bfgs(const settings *s);
status check_bfgs_options(const settings *s);
