/* What all calls from Python share. */
#include "python/binding/call.h"

#include <fenv.h>
#include <locale.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "python/binding/keywords.h"

static const double SECONDS_BETWEEN_SHOWS = 0.1; /* each takes the interpreter's lock */

size_t ffnn_python_threads(void)
{
    return (size_t)omp_get_max_threads();
}

void call_say(const call *c, saying kind, const char *text)
{
    char *reworded = keywords_reword(text);
    const char *said = reworded ? reworded : text;
    c->hear(kind, said, strlen(said), 0);
    free(reworded);
}

static status report(void *context, const char *activity, double fraction)
{
    call *c = context;
    if (c->wants_progress && clock_seconds() - c->shown_at > SECONDS_BETWEEN_SHOWS) {
        c->shown_at = clock_seconds();
        c->hear(SAID_PROGRESS, activity, strlen(activity), fraction);
    }
    return c->stops ? FAIL_AS(STATUS_PAUSED, "stopped") : STATUS_OK;
}

progress call_progress(call *c)
{
    return (progress){report, c};
}

status call_run(call *c, status (*work)(void *context), void *context)
{
    fenv_t float_mode;
    fegetenv(&float_mode);
    fesetenv(FE_DFL_ENV);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), locale = uselocale(plain);
    int threads = omp_get_max_threads();
    omp_set_num_threads((int)c->threads);

    status s = work(context);
    if (s) {
        char message[STATUS_MESSAGE_SIZE]; /* rewording it may leave others */
        memcpy(message, status_message(), strlen(status_message()) + 1);
        call_say(c, SAID_ERROR, message);
    }

    omp_set_num_threads(threads);
    uselocale(locale);
    if (plain)
        freelocale(plain);
    fesetenv(&float_mode);
    return s;
}
