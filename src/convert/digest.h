/* A hash of files' contents, which names their conversion. */
#pragma once

#include "base/progress.h"
#include "data/scan_team.h"

/* Collective. Mixes the files into the first process's `*digest`. The others help to read them, if
 * they see them too. Stored conversions rely on the result staying as it is. */
status digest_files(const names *paths, const scan_team *team, const progress *p, uint64_t *digest);
