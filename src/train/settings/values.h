/* The option values that have a syntax of their own. A refusal says what the option takes. */
#pragma once

#include "base/option.h"

/* hidden_layers: "256,256" or "none". */
status hidden_parse(const char *text, void *field);
void hidden_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* loss_choice: a name, or "quantile:0.9". */
status loss_parse(const char *text, void *field);
void loss_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* split_choice: "random", "content", "group:NAME", "last" or "last:NAME". */
status split_parse(const char *text, void *field);
void split_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* double[2]: "0.9,0.999". */
status betas_parse(const char *text, void *field);
void betas_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* size_t: a number, or "all". */
status batch_parse(const char *text, void *field);
void batch_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* double, in seconds: "90s", "30m", "2h", "1d" or "[D-]HH:MM:SS". */
status duration_parse(const char *text, void *field);
void duration_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* interval: a duration, or a number of steps. */
status interval_parse(const char *text, void *field);
void interval_format(const void *field, char text[OPTION_TEXT_SIZE]);

/* double, in bytes: "200M", "8G", "1.5TB" or "8GiB". */
status bytes_parse(const char *text, void *field);
void bytes_format(const void *field, char text[OPTION_TEXT_SIZE]);
