/* A model's description, for people. */
#pragma once

#include <jansson.h>

/* `info` is from info_describe. What a file recorded of its training may have any form. */
void info_print(json_t *info, const char *path);
