/* Labels that are whole numbers too long for a double, in which different ones would merge. */
#pragma once

#include "data/scan_team.h"
#include "formats/table/table.h"

/* Collective. Whether a target is stored as 64-bit integers, some past 2^53, that look like
 * classes: they are few, or repeat. */
status long_labels_find(const names *paths, const table_request *request, const char *target,
                        const scan_team *team, bool *found);
