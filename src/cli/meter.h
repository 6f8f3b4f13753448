/* Progress for people: a bar on a terminal, and a plain line now and then in a batch log. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/progress.h"

typedef struct {
    FILE *out; /* NULL keeps it silent */
    bool draws_bar, bar_is_drawn;
    double last_shown;
} meter;

meter meter_start(FILE *out, bool draws_bar);

/* Shows the progress, unless that was done a moment ago. */
void meter_show(meter *m, const char *activity, double fraction);

/* Call before printing anything else. */
void meter_clear(meter *m);

/* The meter as a progress hook that never stops the work. */
progress meter_progress(meter *m);
