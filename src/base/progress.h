/* How long work tells its caller where it is, and learns that it should stop. */
#pragma once

#include "base/status.h"

/* `report` is called several times a second, by the thread that started the work. Any status
 * but STATUS_OK ends the work, which cleans up and returns it. */
typedef struct {
    status (*report)(void *context, const char *activity, double fraction);
    void *context;
} progress;

/* `p` may be NULL. */
static inline status progress_report(const progress *p, const char *activity, double fraction)
{
    return p ? p->report(p->context, activity, fraction) : STATUS_OK;
}
