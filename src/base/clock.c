/* Time, for measuring and for people. */
#include "base/clock.h"

#include <stdio.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

duration_text clock_describe(double seconds)
{
    duration_text d;
    long whole = (long)(seconds + 0.5);
    if (whole < 60)
        snprintf(d.text, sizeof d.text, "%.*fs", seconds < 1 ? 2 : seconds < 10, seconds);
    else if (whole < 3600)
        snprintf(d.text, sizeof d.text, "%ldm%02lds", whole / 60, whole % 60);
    else
        snprintf(d.text, sizeof d.text, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
    return d;
}
