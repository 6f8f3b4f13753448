/* The default --shuffle-block and --shuffle-window. */
#pragma once

#include "train/settings/settings.h"

/* Once the batch size is settled. They follow from the table, and never from the machine. */
status shuffle_suggest(settings *s, const schema *columns, size_t rows);
