/* Hashes files block by block. In each round, every process of a team takes a run of blocks. */
#include "convert/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/random.h"
#include "data/text_share.h"
#include "store/file.h"
#include "store/scratch.h"

enum { BLOCK_BYTES = 64 << 10, BLOCKS_IN_A_RUN = 512 };

typedef struct {
    const char *path;
    int descriptor;
    size_t size;
    const scan_team *team;
} open_file;

/* The hash takes in one empty block after the file's last. */
static size_t block_size(const open_file *f, size_t block)
{
    return size_min(f->size - size_min(block * BLOCK_BYTES, f->size), BLOCK_BYTES);
}

static status hash_block(const open_file *f, size_t block, hash_chains *chains)
{
    uint64_t words[BLOCK_BYTES / sizeof(uint64_t) + 1];
    size_t size = block_size(f, block);
    words[size / sizeof *words] = 0;
    if (!scratch_move_one(f->descriptor, false, block * BLOCK_BYTES, words, size))
        return FAIL("cannot read %s: %s", f->path, strerror(errno));
    *chains = hash_chain_words(words, divide_up(size, sizeof *words));
    return STATUS_OK;
}

static status digest_round(const open_file *f, range blocks, uint64_t *digest)
{
    range mine = range_part(range_length(blocks), 1, f->team->rank, f->team->size);
    hash_chains own[BLOCKS_IN_A_RUN];
    for (size_t i = mine.begin; i < mine.end; i++)
        TRY(hash_block(f, blocks.begin + i, &own[i - mine.begin]));
    pool scratch = {0};
    byte_buffer all;
    status s = scan_team_join(f->team, &scratch, own, range_length(mine) * sizeof *own, &all);
    for (size_t i = 0; !s && i < range_length(blocks); i++)
        *digest = hash_join_chains(*digest + block_size(f, blocks.begin + i),
                                   ((const hash_chains *)(void *)all.bytes)[i]);
    pool_free(&scratch);
    return s;
}

static status digest_file(const char *path, const scan_team *team, const progress *p,
                          uint64_t *digest)
{
    open_file f = {path, .team = team};
    TRY(file_size(path, &f.size));
    if ((f.descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return REFUSE("cannot read %s: %s", path, strerror(errno));
    size_t blocks = divide_up(f.size, BLOCK_BYTES) + 1, round = BLOCKS_IN_A_RUN * team->size;
    status s = STATUS_OK;
    for (size_t first = 0; !s && first < blocks; first += round) {
        s = digest_round(&f, (range){first, size_min(first + round, blocks)}, digest);
        if (s == STATUS_OK)
            s = progress_report(p, "checking the data", (double)first / (double)blocks);
    }
    close(f.descriptor);
    return s;
}

status digest_files(const names *paths, const scan_team *team, const progress *p, uint64_t *digest)
{
    text_share share;
    TRY(text_share_weigh(&share, paths, team));
    for (size_t i = 0; i < paths->count && (share.is_divided || team->rank == 0); i++)
        TRY(digest_file(paths->items[i], share.is_divided ? team : &SCAN_ALONE, p, digest));
    return STATUS_OK;
}
