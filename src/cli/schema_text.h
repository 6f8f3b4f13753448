/* Tells people what each column became. */
#pragma once

#include <stdio.h>

#include "data/schema_scan.h"

/* Prints what each column became and what was left out, in a few lines however wide the table
 * is. Lines are indented to follow the start-up summary's labels. */
void schema_print(const schema_scan *s, FILE *out);
