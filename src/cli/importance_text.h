/* The inputs' importance, for people. */
#pragma once

#include <jansson.h>

/* `importance` is from importance_measure. */
void importance_print(const json_t *importance);
