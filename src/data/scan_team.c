/* Merging the levels that several processes found. */
#include "data/scan_team.h"

/* Identifiers could fill every process's memory, so a few processes send at a time. A column soon
 * overflows then, and is no longer sent. */
enum { ROUND_BYTES = 16 << 20 };

/* In a message, this comes before one column's texts, each with a NUL. */
typedef struct {
    size_t column, texts, present, overflowed;
} heading;

status scan_team_join(const scan_team *team, pool *memory, void *mine, size_t size,
                      byte_buffer *all)
{
    *all = (byte_buffer){mine, size};
    return team->join ? team->join(team->context, memory, mine, size, all) : STATUS_OK;
}

/* With no `to`, it only counts the bytes. */
static size_t pack(const shared_levels *columns, size_t count, char *to)
{
    size_t size = 0;
    for (size_t c = 0; c < count; c++) {
        const level_set *own = &columns[c].own;
        if (!own->present || columns[c].all.overflowed)
            continue;
        if (to)
            memcpy(to + size, &(heading){c, own->texts.count, own->present, own->overflowed},
                   sizeof(heading));
        size += sizeof(heading);
        for (size_t i = 0; i < own->texts.count; i++) {
            size_t length = strlen(own->texts.items[i]) + 1;
            if (to)
                memcpy(to + size, own->texts.items[i], length);
            size += length;
        }
    }
    return size;
}

static status unpack(shared_levels *columns, byte_buffer packed)
{
    for (const char *at = packed.bytes; at < packed.bytes + packed.size;) {
        heading h;
        memcpy(&h, at, sizeof h);
        at += sizeof h;
        level_set *all = &columns[h.column].all;
        size_t present = all->present + h.present, code = 0;
        for (size_t i = 0; i < h.texts; i++, at += strlen(at) + 1)
            TRY(level_set_add(all, span_of(at), &code));
        all->present = present;
        all->overflowed |= h.overflowed != 0;
    }
    return STATUS_OK;
}

/* The processes from `*first` on send, as many as make a round. */
static status merge_round(const scan_team *team, shared_levels *columns, size_t count,
                          size_t *first, pool *scratch)
{
    size_t size = team->rank < *first ? 0 : pack(columns, count, NULL);
    byte_buffer joined;
    TRY(scan_team_join(team, scratch, &size, sizeof size, &joined));
    const size_t *sizes = (const void *)joined.bytes;
    for (size_t total = 0; *first < team->size && total < ROUND_BYTES; ++*first)
        total += sizes[*first];
    size = team->rank < *first ? size : 0;
    char *mine = NULL;
    TRY(ALLOCATE(scratch, mine, size + 1));
    if (size)
        pack(columns, count, mine);
    TRY(scan_team_join(team, scratch, mine, size, &joined));
    return unpack(columns, joined);
}

status scan_team_merge(const scan_team *team, shared_levels *columns, size_t count)
{
    status s = STATUS_OK;
    for (size_t first = 0; !s && first < team->size;) {
        pool scratch = {0};
        s = merge_round(team, columns, count, &first, &scratch);
        pool_free(&scratch);
    }
    for (size_t c = 0; c < count; c++) {
        names_free(&columns[c].own.texts);
        columns[c].own = (level_set){0};
    }
    return s;
}

status scan_team_any(const scan_team *team, bool *flag)
{
    pool scratch = {0};
    byte_buffer all;
    status s = scan_team_join(team, &scratch, flag, sizeof *flag, &all);
    *flag = s == STATUS_OK && memchr(all.bytes, true, all.size);
    pool_free(&scratch);
    return s;
}

void shared_levels_free(shared_levels *l)
{
    names_free(&l->all.texts);
    names_free(&l->own.texts);
}
