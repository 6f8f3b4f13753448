/* Dividing CSV files among a team. */
#include "data/text_share.h"

#include "store/file.h"

/* Every process reads the first megabyte of its file besides, to learn the dialect. */
enum { LEAST_SHARE_BYTES = 2 << 20 };

/* Where a share begins. A `byte` of 0 is the start of the file, before its header. */
typedef struct {
    size_t file, byte;
} cut;

/* What a process found in its share. */
typedef struct {
    size_t rows;
    size_t last_file, last_rows, last_lines; /* its last file, and its rows and lines in that */
} tally;

status text_share_weigh(text_share *s, const names *paths, const scan_team *team)
{
    *s = (text_share){0};
    bool is_ordinary = team->size > 1;
    for (size_t i = 0, size = 0; is_ordinary && i < paths->count; i++, s->bytes += size)
        is_ordinary = !file_is_stream(paths->items[i]) && !file_size(paths->items[i], &size);
    s->bytes *= is_ordinary;
    pool scratch = {0};
    byte_buffer all;
    status result = scan_team_join(team, &scratch, &s->bytes, sizeof s->bytes, &all);
    s->is_divided = !result && s->bytes / LEAST_SHARE_BYTES > 1;
    for (size_t i = 0; s->is_divided && i < team->size; i++)
        s->is_divided = ((const size_t *)(void *)all.bytes)[i] == s->bytes;
    pool_free(&scratch);
    return result;
}

/* Finds a cut near `byte`, which counts through all the files. A file that cannot be cut gets it at
 * its nearer end. */
static status find_cut(const names *paths, const table_request *request, size_t byte, cut *found)
{
    size_t size = 0;
    for (*found = (cut){0}; found->file < paths->count; found->file++, byte -= size) {
        TRY(file_size(paths->items[found->file], &size));
        if (byte < size)
            break;
    }
    if (byte == 0 || found->file == paths->count)
        return STATUS_OK;
    table *t = NULL;
    status s = table_open(paths->items[found->file], request, &t);
    if (s == STATUS_OK && t->reader->find_row)
        s = t->reader->find_row(t, byte, &found->byte);
    table_close(t);
    found->file += !found->byte && byte > size / 2;
    return s;
}

static bool precedes(cut a, cut b)
{
    return a.file < b.file || (a.file == b.file && a.byte < b.byte);
}

/* `cuts` has each process's beginning. One that is out of order leaves a share empty. */
static void take_share(text_share *s, cut *cuts, cut last, const scan_team *team)
{
    for (size_t i = team->size; i--; last = cuts[i]) {
        if (!precedes(cuts[i], last)) {
            cuts[i] = last;
            continue;
        }
        s->sharers++;
        if (i == team->rank) {
            s->files = (range){cuts[i].file, last.file + (last.byte > 0)};
            s->ends = (text_stretch){cuts[i].byte, .end = last.byte};
        }
    }
    s->is_divided = s->sharers > 1;
}

/* Collective. */
static status give_up_if_any_failed(text_share *s, status mine, const scan_team *team)
{
    bool has_failed = mine != STATUS_OK;
    TRY(scan_team_any(team, &has_failed));
    s->is_divided = !has_failed;
    return STATUS_OK;
}

status text_share_cut(text_share *s, const names *paths, const table_request *request,
                      const scan_team *team)
{
    if (!s->is_divided)
        return STATUS_OK;
    size_t sharers = size_min(team->size, s->bytes / LEAST_SHARE_BYTES);
    size_t byte = size_scale(size_min(team->rank, sharers), s->bytes, sharers);
    cut mine = {0};
    TRY(give_up_if_any_failed(s, find_cut(paths, request, byte, &mine), team));
    pool scratch = {0};
    byte_buffer all;
    status result = scan_team_join(team, &scratch, &mine, sizeof mine, &all);
    if (!result && s->is_divided)
        take_share(s, (cut *)(void *)all.bytes, (cut){paths->count, 0}, team);
    pool_free(&scratch);
    return result;
}

status text_share_confine(const text_share *s, size_t file, table *t)
{
    text_stretch part = s->ends;
    part.begin = file == s->files.begin ? part.begin : 0;
    part.end = file + 1 == s->files.end ? part.end : 0;
    table_seek(t, part.begin ? s->rows_before : 0);
    return t->reader->confine ? t->reader->confine(t, part) : REFUSE("%s is not text", t->path);
}

static status count_file(text_share s, size_t file, table *t, const progress *p, tally *found)
{
    s.ends.is_only_counted = true;
    TRY(text_share_confine(&s, file, t));
    do {
        TRY(table_advance(t, SIZE_MAX));
        TRY(progress_report(p, "counting the rows", 0));
    } while (t->count);
    *found = (tally){found->rows + t->first, file, t->first, t->lines_read};
    return STATUS_OK;
}

static void number_share(text_share *s, const tally *tallies, size_t rank)
{
    for (const tally *t = tallies; t < tallies + rank; t++) {
        s->rows.begin += t->rows;
        s->rows_before += t->last_file == s->files.begin ? t->last_rows : 0;
        s->ends.lines_before += t->last_file == s->files.begin ? t->last_lines : 0;
    }
    s->rows.end = s->rows.begin + tallies[rank].rows;
    s->is_counted = true;
}

status text_share_count(text_share *s, const names *paths, const table_request *request,
                        const scan_team *team, const progress *p)
{
    if (!s->is_divided)
        return STATUS_OK;
    tally mine = {0};
    status result = STATUS_OK;
    for (size_t file = s->files.begin; !result && file < s->files.end; file++) {
        table *t = NULL;
        result = table_open(paths->items[file], request, &t);
        if (result == STATUS_OK)
            result = count_file(*s, file, t, p, &mine);
        table_close(t);
    }
    TRY(give_up_if_any_failed(s, result, team));
    pool scratch = {0};
    byte_buffer all;
    result = scan_team_join(team, &scratch, &mine, sizeof mine, &all);
    if (result == STATUS_OK)
        number_share(s, (const tally *)(void *)all.bytes, team->rank);
    pool_free(&scratch);
    return result;
}
