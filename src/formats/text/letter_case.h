/* Where letter case tells categories apart: not in words such as Oslo, but in codes such as Aa. */
#pragma once

#include "formats/text/levels.h"

/* The text in small letters of one form, with no final full stop, written in `room`. With fewer
 * letters, it stays as it is. */
span letter_case_fold(span text, size_t fewest_letters, char room[LONGEST_LEVEL]);

/* If a column's different texts are words, keeps just the first spelling of each. */
status letter_case_merge(names *texts);

/* The letters that a text needs to match a model's levels in any case; SIZE_MAX for codes. */
status letter_case_find_rule(const names *levels, size_t *fewest_letters);
