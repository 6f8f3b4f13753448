/* Keeps the control characters in users' text from acting on the terminal, and wraps lines. */
#pragma once

#include <stdio.h>

#include "base/status.h"

/* From now on, `stdout` and `stderr` spell out such characters, as in \u001b, whoever prints.
 * `stderr` is wrapped if it is a terminal. In a log, each error stays one line. */
void terminal_protect(void);

/* Says that `stdout` is for people and not for programs, and so is to be wrapped. */
void terminal_wrap_output(void);

/* From now on no line is wrapped within this text, which may be a path with spaces in it. */
status terminal_keep_whole(const char *text);

/* Sends one of ffnn's own control sequences to `stdout` or `stderr`. */
void terminal_control(FILE *out, const char *sequence);
