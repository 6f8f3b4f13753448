/* What ffnn_train prints as a run goes on. */
#pragma once

#include "cli/meter.h"
#include "train/run.h"

/* Zeroed, it is ready. */
typedef struct {
    meter meter;
} console;

observer console_observer(console *c);
