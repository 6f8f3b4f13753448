/* What ffnn_train says of the data before it trains. */
#pragma once

#include "run/events.h"

/* The summary's lines on the split, and on missing values, classes and transforms. */
void data_print_split(const briefing *b);
void data_print_values(const briefing *b);

/* Warns of the columns, classes and held-out values that are dropped or of no use. */
void data_warn(const briefing *b, const observer *to);
