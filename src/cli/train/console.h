/* What ffnn_train prints as a run goes on. */
#pragma once

#include "cli/meter.h"
#include "run/events.h"

/* Zeroed but for its settings, it is ready. */
typedef struct {
    const settings *settings;
    meter meter;
    bool is_in_table; /* the last line was a record, under its heading */
} console;

observer console_observer(console *c);
