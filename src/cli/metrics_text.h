/* Metrics for people. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Prints the numbers in an object from metrics_to_json on one line. */
void metrics_print_line(FILE *out, json_t *metrics);

/* Prints them one to a line, followed by the confusion matrix or each target's errors. */
void metrics_print_table(FILE *out, json_t *metrics);
