/* Keeps the control characters in users' text from acting on the terminal. */
#pragma once

#include <stdio.h>

/* From now on, `stdout` and `stderr` spell out such characters, as in \u001b, whoever prints. */
void terminal_protect(void);

/* Sends one of ffnn's own control sequences to `stdout` or `stderr`. */
void terminal_control(FILE *out, const char *sequence);
