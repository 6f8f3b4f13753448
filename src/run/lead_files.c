/* Files that the lead looks at for all ranks. */
#include "run/lead_files.h"

#include "store/file.h"

status lead_reads_file(communicator *ranks, pool *memory, const char *path, byte_buffer *image)
{
    *image = (byte_buffer){0};
    bool leads = communicator_leads(ranks);
    TRY(communicator_share_status(ranks, leads ? file_read(memory, path, image) : STATUS_OK));
    TRY(communicator_broadcast(ranks, &image->size, sizeof image->size));
    if (!leads)
        TRY(ALLOCATE(memory, image->bytes, image->size + 1));
    return communicator_broadcast(ranks, image->bytes, image->size);
}

status lead_finds_file(communicator *ranks, const char *path, bool *exists)
{
    *exists = communicator_leads(ranks) && file_exists(path);
    return communicator_broadcast(ranks, exists, sizeof *exists);
}
