/* Files that the lead looks at for all ranks, since the others may not see them, or not yet. */
#pragma once

#include "cluster/communicator.h"

/* Collective. The job can go on after a failure to read the file. */
status lead_reads_file(communicator *ranks, pool *memory, const char *path, byte_buffer *image);

/* Collective. */
status lead_finds_file(communicator *ranks, const char *path, bool *exists);
