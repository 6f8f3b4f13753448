/* How functions fail: they return a status and leave a message, which only `main` prints. */
#pragma once

#include <stdbool.h>

/* The values are the programs' exit codes. */
typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,    /* divergence, I/O, no memory */
    STATUS_BAD_INPUT = 2, /* the command line or a file that the user gave */
    STATUS_PAUSED = 75    /* EX_TEMPFAIL: run the same command again */
} status;

enum { STATUS_MESSAGE_SIZE = 4096 };

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Sets this thread's message. status_message() may be one of the arguments. */
void status_set_message(const char *format, ...) PRINTF_LIKE(1, 2);
const char *status_message(void);

/* HDF5, netCDF and zlib fail alike on bad bytes and on a lack of memory. If the message calls a
 * file damaged just after an allocation failed, this gives the true cause in its place. */
bool status_withdraw_damage(void);

/* Each leaves a message (cause, place, fix; no final full stop) and evaluates to its status. */
#define FAIL_AS(code, ...) (status_set_message(__VA_ARGS__), (code))
#define FAIL(...) FAIL_AS(STATUS_FAILED, __VA_ARGS__)
#define REFUSE(...) \
    FAIL_AS(status_withdraw_damage() ? STATUS_FAILED : STATUS_BAD_INPUT, __VA_ARGS__)

#define TRY(call)               \
    do {                        \
        status tried_ = (call); \
        if (tried_)             \
            return tried_;      \
    } while (0)
