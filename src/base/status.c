/* The message that goes with a failure, one per thread. */
#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[STATUS_MESSAGE_SIZE];

void status_set_message(const char *format, ...)
{
    char text[STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *status_message(void)
{
    return message;
}

bool status_withdraw_damage(void)
{
    if (errno != ENOMEM || !strstr(status_message(), "damaged"))
        return false;
    status_set_message("out of memory while reading a file");
    return true;
}
