/* Converts CSV files by a team. Each process parses its share into a spool, with codes of its own.
 * They then merge what their columns found, and each writes its rows into the one dataset. After
 * any fault they give up, so that every refusal comes from one process that reads the files in
 * order. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "convert/convert_csv.h"
#include "store/scratch.h"

enum { COLUMNS_AT_ONCE = 256 };

/* What a process made of its share. */
typedef struct {
    size_t rows;
    text_style style;
    char text_file[PATH_MAX];
} outcome;

/* Where the lead has left room for the values. */
typedef struct {
    size_t offset;
    char draft[PATH_MAX];
} vacancy;

typedef struct {
    converter converter;
    const scan_team *team;
    spool spool;
    bool gives_up; /* all agree on it */

    /* Of one pass. */
    pool memory;
    const outcome *outcomes; /* of every process */
    shared_levels *levels;   /* of each column */
    double **codes;          /* for each column of codes: what this process's are in the dataset */
} teamwork;

/* Collective. All give up if any has failed. */
static status note_failure(teamwork *w, status mine)
{
    w->gives_up = mine != STATUS_OK;
    return scan_team_any(w->team, &w->gives_up);
}

/* The guess has tallied the first rows, which only one process may count. */
static status read_share(teamwork *w)
{
    converter *c = &w->converter;
    if (!c->passes)
        TRY(converter_guess(c));
    if (c->passes || w->team->rank)
        converter_discard(c);
    TRY(spool_open(&w->spool, c->job->output, w->team->rank));
    TRY(converter_pass(c));
    return spool_rewind(&w->spool);
}

/* A process's style is the first file's, less what its own files contradict. */
static status merge_outcomes(teamwork *w)
{
    converter *c = &w->converter;
    outcome mine = {c->rows, .style = c->style};
    byte_buffer all;
    memcpy(mine.text_file, w->spool.text_file.draft, PATH_MAX);
    TRY(scan_team_join(w->team, &w->memory, &mine, sizeof mine, &all));
    w->outcomes = (const void *)all.bytes;
    c->rows = 0;
    for (const outcome *o = w->outcomes; o < w->outcomes + w->team->size; o++) {
        c->rows += o->rows;
        c->style.decimal = o->style.decimal ? c->style.decimal : '\0';
        c->style.date_order = o->style.date_order ? c->style.date_order : DATE_ORDER_UNKNOWN;
        c->style.unit_rows = size_max(c->style.unit_rows, o->style.unit_rows);
    }
    return STATUS_OK;
}

static status merge_tallies(teamwork *w, csv_column *some, size_t count)
{
    byte_buffer all;
    TRY(scan_team_join(w->team, &w->memory, some, count * sizeof *some, &all));
    for (size_t i = 0; i < w->team->size * count; i++)
        if (i / count != w->team->rank)
            TRY(csv_column_absorb(&some[i % count], (const csv_column *)(void *)all.bytes + i));
    pool_release(&w->memory, all.bytes);
    return STATUS_OK;
}

/* Gives a column the levels of all the shares. */
static status adopt_levels(teamwork *w, size_t i)
{
    converter *c = &w->converter;
    csv_column *merged = &c->columns[i];
    level_set own = merged->levels, *all = &merged->levels;
    merged->levels = w->levels[i].all;
    w->levels[i].all = own;
    w->gives_up |= all->overflowed && merged->needs_levels;
    if (c->stored[i].storage != STORED_CODE)
        return STATUS_OK;
    if (all->overflowed) {
        merged->storage = STORED_TEXT;
        c->must_restart = true;
        return STATUS_OK;
    }
    TRY(ALLOCATE(&w->memory, w->codes[i], own.texts.count + 1));
    for (size_t code = 0; code < own.texts.count; code++)
        w->codes[i][code] = (double)names_find(&all->texts, own.texts.items[code]);
    return STATUS_OK;
}

static status merge_columns(teamwork *w)
{
    converter *c = &w->converter;
    size_t count = c->column_names.count;
    for (size_t first = 0; first < count; first += COLUMNS_AT_ONCE)
        TRY(merge_tallies(w, c->columns + first, size_min(COLUMNS_AT_ONCE, count - first)));
    TRY(ALLOCATE(&w->memory, w->codes, count));
    TRY(ALLOCATE(&w->memory, w->levels, count));
    for (size_t i = 0; i < count; i++) {
        const level_set *own = &c->columns[i].levels;
        w->levels[i].own = (level_set){.present = own->present, .overflowed = own->overflowed};
        TRY(names_add_all(&w->levels[i].own.texts, &own->texts));
    }
    TRY(scan_team_merge(w->team, w->levels, count));
    for (size_t i = 0; i < count; i++)
        TRY(adopt_levels(w, i));
    return STATUS_OK;
}

/* The lead writes all but the values. Strings need HDF5, which allows only one writer. */
static status write_all_but_values(teamwork *w, vacancy *room)
{
    converter *c = &w->converter;
    const char *draft = NULL;
    TRY(table_writer_create(c->job->output, &dataset_format, &c->writer));
    TRY(prepared_add_texts(c->writer, c->stored, c->column_names.count));
    TRY(prepared_reserve_values(c->writer, c->rows, c->column_names.count, &room->offset));
    for (const outcome *o = w->outcomes; o < w->outcomes + w->team->size; o++)
        TRY(spool_pass_texts(o->text_file, c->writer, c->stored, c->job->progress));
    TRY(converter_describe(c));
    TRY(table_writer_seal(c->writer, &draft));
    memcpy(room->draft, draft, PATH_MAX);
    return STATUS_OK;
}

static status cannot_write(const teamwork *w)
{
    return FAIL("cannot write %s: %s", w->converter.job->output, strerror(errno));
}

static status copy_values(teamwork *w, int file, size_t offset)
{
    converter *c = &w->converter;
    size_t width = c->column_names.count;
    for (const outcome *o = w->outcomes; o < w->outcomes + w->team->rank; o++)
        offset += o->rows * width * sizeof(double);
    for (size_t left = w->outcomes[w->team->rank].rows, rows = 0; left; left -= rows) {
        rows = size_min(left, c->capacity);
        TRY(spool_read_values(&w->spool, c->values, rows * width));
        for (size_t i = 0; i < width; i++)
            for (size_t at = i; w->codes[i] && at < rows * width; at += width)
                if (!isnan(c->values[at]))
                    c->values[at] = w->codes[i][(size_t)c->values[at]];
        if (!scratch_move_one(file, true, offset, c->values, rows * width * sizeof(double)))
            return cannot_write(w);
        offset += rows * width * sizeof(double);
        TRY(progress_report(c->job->progress, "converting", 1));
    }
    spool_close(&w->spool); /* so that it is not written to the disk too */
    return fsync(file) == 0 ? STATUS_OK : cannot_write(w);
}

/* The file is not opened to read, or an NFS client might fetch a page that two processes share, and
 * write all of it back. */
static status write_dataset(teamwork *w)
{
    bool leads = w->team->rank == 0;
    vacancy room = {0};
    byte_buffer shared;
    if (leads)
        TRY(write_all_but_values(w, &room));
    TRY(scan_team_join(w->team, &w->memory, &room, leads ? sizeof room : 0, &shared));
    memcpy(&room, shared.bytes, sizeof room);
    int file = open(room.draft, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return cannot_write(w);
    status s = copy_values(w, file, room.offset);
    if (close(file) && s == STATUS_OK)
        return cannot_write(w);
    TRY(s);
    TRY(note_failure(w, STATUS_OK)); /* waits for the others */
    return leads ? table_writer_commit(w->converter.writer) : STATUS_OK;
}

static status take_pass(teamwork *w)
{
    converter *c = &w->converter;
    TRY(note_failure(w, read_share(w)));
    if (w->gives_up)
        return STATUS_OK;
    TRY(merge_outcomes(w));
    TRY(merge_columns(w));
    if (!w->gives_up && !c->must_restart)
        TRY(note_failure(w, converter_conclude(c)));
    return w->gives_up || c->must_restart ? STATUS_OK : write_dataset(w);
}

static void end_pass(teamwork *w)
{
    for (size_t i = 0; w->levels && i < w->converter.column_names.count; i++)
        shared_levels_free(&w->levels[i]);
    w->levels = NULL;
    pool_free(&w->memory);
    spool_close(&w->spool);
}

status convert_csv_together(const conversion *job, const scan_team *team, bool *is_done)
{
    teamwork w = {{.job = job, .spool = &w.spool}, .team = team};
    converter *c = &w.converter;
    TRY(text_share_weigh(&c->share, job->paths, team));
    TRY(text_share_cut(&c->share, job->paths, &job->request, team));
    w.gives_up = !c->share.is_divided;
    status s = STATUS_OK;
    for (; !s && !w.gives_up && (!c->passes || c->must_restart); c->passes++) {
        s = take_pass(&w);
        end_pass(&w);
    }
    *is_done = !w.gives_up;
    converter_free(c);
    return s;
}
