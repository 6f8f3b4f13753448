/* What a job tells whoever is watching. */
#include "run/events.h"

#include <stdarg.h>
#include <stdio.h>

void observer_tell(const observer *o, event e)
{
    if (o->tell)
        o->tell(o->context, &e);
}

void observer_say(const observer *o, event_kind kind, const char *format, ...)
{
    char text[2 * STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    observer_tell(o, (event){kind, .text = text});
}
