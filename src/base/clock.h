/* Time, for measuring and for people. */
#pragma once

/* Seconds on a clock that never jumps. */
double clock_seconds(void);

typedef struct {
    char text[32];
} duration_text;

/* Such as "0.42s", "3m05s" or "2h10m". */
duration_text clock_describe(double seconds);
