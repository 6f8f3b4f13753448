/* Progress for people. */
#include "cli/meter.h"

#include <math.h>

#include "base/clock.h"
#include "cli/terminal.h"

static const double BAR_SECONDS = 0.1, LINE_SECONDS = 15;

meter meter_start(FILE *out, bool draws_bar)
{
    return (meter){.out = out, .draws_bar = draws_bar, .last_shown = clock_seconds()};
}

void meter_show(meter *m, const char *activity, double fraction)
{
    double now = clock_seconds();
    if (!m->out || now - m->last_shown < (m->draws_bar ? BAR_SECONDS : LINE_SECONDS))
        return;
    m->last_shown = now;
    fraction = fmin(fmax(fraction, 0), 1);
    if (m->draws_bar) {
        static const char full[] = "====================";
        int width = (int)sizeof full - 1;
        /* With wrapping off, a narrow terminal cuts the line short instead of scrolling. */
        terminal_control(m->out, "\r\033[?7l");
        fprintf(m->out, "[%-*.*s] %3.0f%% %.50s", width, (int)(fraction * width), full,
                100 * fraction, activity);
        terminal_control(m->out, "\033[K\033[?7h");
        m->bar_is_drawn = true;
    } else {
        fprintf(m->out, "%3.0f%% %s\n", 100 * fraction, activity);
    }
    fflush(m->out);
}

void meter_clear(meter *m)
{
    if (m->bar_is_drawn)
        terminal_control(m->out, "\r\033[K");
    m->bar_is_drawn = false;
    if (!m->draws_bar)
        m->last_shown = clock_seconds();
}

static status report(void *context, const char *activity, double fraction)
{
    meter_show(context, activity, fraction);
    return STATUS_OK;
}

progress meter_progress(meter *m)
{
    return (progress){report, m};
}
