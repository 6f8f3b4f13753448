/* Finds each chosen column's kind and levels, across all the files. */
#include "data/schema_scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "data/column_roles.h"
#include "formats/table/layout.h"
#include "formats/text/column_kind.h"
#include "formats/text/letter_case.h"
#include "formats/text/levels.h"
#include "formats/text/remembered.h"
#include "store/catalog.h"

enum { BATCH_ROWS = 4096, COUNTED_ROWS = 4096, FEWEST_COUNTED = 3 };

typedef struct {
    const field *field; /* in the first file */
    field_role use;
    size_t index; /* of its field in the current file */
    bool is_bytes, is_boolean;
    bool may_count_rows; /* a number named like an identifier, whose first values are in `levels` */
    shared_levels *levels;
    double fills[MOST_COLUMN_FILLS]; /* of all the files so far */
    size_t fill_count;
} candidate;

typedef struct {
    const data_options *options;
    const scan_team *team;
    const progress *progress;
    schema_scan *scan;
    names mentioned;
    table *first, *current;
    candidate *candidates;
    shared_levels *levels; /* of each */
    size_t count;
    missing_marks marks;
} scanner;

static bool has_levels(const candidate *c)
{
    return c->field->kind == FIELD_TEXT || c->use.is_categorical;
}

static status leave_out(schema_scan *s, const char *name, const char *reason)
{
    TRY(names_add(&s->left_out, name));
    return names_add(&s->reasons, reason);
}

static status choose(scanner *s, bool needs_target)
{
    table *t = s->first;
    column_roles chosen;
    TRY(column_roles_choose(t, s->options, needs_target, &chosen));
    TRY(ALLOCATE(&t->memory, s->candidates, chosen.count));
    TRY(ALLOCATE(&t->memory, s->levels, chosen.count));
    for (s->count = 0; s->count < chosen.count; s->count++) {
        size_t index = chosen.order[s->count];
        candidate *c = &s->candidates[s->count];
        *c = (candidate){&t->fields[index], chosen.fields[index], .is_bytes = true,
                         .is_boolean = true, .levels = &s->levels[s->count]};
        c->may_count_rows = c->use.role == ROLE_INPUT && !c->use.is_named && !has_levels(c) &&
                            c->field->width == 1 && name_suggests_identifier(c->field->name);
    }
    for (size_t i = 0; i < t->names.count; i++)
        if (chosen.fields[i].reason)
            TRY(leave_out(s->scan, t->fields[i].name, chosen.fields[i].reason));
    s->scan->unit_rows = t->recorded.usual.unit_rows;
    schema *found = &s->scan->schema;
    TRY(remembered_note(found, s->options, &t->recorded));
    return missing_marks_make(&t->memory, &found->missing, &found->not_missing, &s->marks);
}

static field_kind broad_kind(const field *f)
{
    return f->kind == FIELD_BOOLEANS ? FIELD_NUMBERS : f->kind;
}

/* Fill values are kept scaled and offset, which is how a caller of the model would have them. */
static void note_fills(candidate *c, const packing *p)
{
    for (size_t i = 0; p && i < p->fill_count && c->fill_count < MOST_COLUMN_FILLS; i++) {
        double fill = p->fills[i] * p->scale + p->offset;
        bool is_new = isfinite(fill);
        for (size_t known = 0; known < c->fill_count; known++)
            is_new &= c->fills[known] != fill;
        if (is_new)
            c->fills[c->fill_count++] = fill;
    }
}

static status find_in_current(scanner *s, candidate *c)
{
    static const char *const kinds[] = {"numbers", "booleans", "dates", "text"};
    const table *t = s->current;
    const char *name = c->field->name;
    TRY(table_find(t, name, &c->index));
    if (c->index == NAME_ABSENT)
        return table_refuse_absent(t, name, ", which the first file has");
    const field *f = &t->fields[c->index];
    if (f->width != c->field->width && !f->obstacle)
        return REFUSE("'%s' has %zu values in a row in %s but %zu in %s; the files must agree",
                      name, c->field->width, s->first->path, f->width, t->path);
    if (broad_kind(f) != broad_kind(c->field) && !c->use.is_categorical && !f->obstacle)
        return REFUSE("'%s' holds %s in %s but %s in %s; give all the CSV files to one "
                      "ffnn_prepare, or add --categorical '%s'",
                      name, kinds[c->field->kind], s->first->path, kinds[f->kind], t->path, name);
    s->scan->has_wide_integers |=
        c->use.role == ROLE_TARGET && !has_levels(c) && element_unsigned(f->type) == ELEMENT_UINT64;
    note_fills(c, f->packing);
    c->is_bytes &= field_is_bytes(f);
    c->is_boolean &= f->kind == FIELD_BOOLEANS;
    return STATUS_OK;
}

static status add_listed_levels(const scanner *s, candidate *c, const field *f)
{
    size_t present = c->levels->all.present + f->present, code = 0;
    for (size_t i = 0; i < f->levels->count; i++)
        if (!cell_is_missing(span_of(f->levels->items[i]), f->notation, &s->marks))
            TRY(level_set_add(&c->levels->all, span_of(f->levels->items[i]), &code));
    c->levels->all.present = present;
    return STATUS_OK;
}

static bool wants_rows(const scanner *s, const candidate *c, size_t row)
{
    if (c->may_count_rows)
        return s->current == s->first && row < COUNTED_ROWS;
    return has_levels(c) && !s->current->fields[c->index].levels && !c->levels->all.overflowed &&
           !c->levels->own.overflowed;
}

static status add_batch(const scanner *s, candidate *c)
{
    table *t = s->current;
    level_set *levels = s->team->size > 1 ? &c->levels->own : &c->levels->all;
    for (size_t row = 0, code = 0; row < t->count; row++) {
        span text = span_trim(table_text(t, c->index, row));
        if (cell_is_missing(text, t->fields[c->index].notation, &s->marks))
            continue;
        size_t known = levels->texts.count;
        TRY(level_set_add(levels, text, &code));
        if (code == known && span_valid_length(text) < text.length)
            return REFUSE("%s: the text is not UTF-8; write it again as UTF-8, or add --ignore",
                          table_place(t, c->field->name, row).text);
    }
    return STATUS_OK;
}

/* Marks the candidates that want this row, and has the table read their fields. */
static status find_wanting(const scanner *s, size_t row, bool *wanting, bool *any)
{
    *any = false;
    for (size_t i = 0; i < s->count; i++) {
        *any |= wanting[i] = wants_rows(s, &s->candidates[i], row);
        if (wanting[i])
            TRY(table_use(s->current, s->candidates[i].index));
    }
    return STATUS_OK;
}

/* Reads the fields whose levels the file does not list, for as long as any needs it. */
static status read_levels(scanner *s)
{
    table *t = s->current;
    bool *wanting = NULL, any = false;
    TRY(ALLOCATE(&t->memory, wanting, s->count));
    TRY(find_wanting(s, 0, wanting, &any));
    if (!any)
        return STATUS_OK;
    range mine = range_part(t->rows, BATCH_ROWS, s->team->rank, s->team->size);
    table_seek(t, mine.begin);
    t->until = mine.end;
    for (size_t row = mine.begin; row < mine.end; row += t->count) {
        TRY(find_wanting(s, row, wanting, &any));
        if (!any)
            break;
        TRY(table_advance(t, BATCH_ROWS - row % BATCH_ROWS));
        for (size_t i = 0; i < s->count; i++)
            if (wanting[i])
                TRY(add_batch(s, &s->candidates[i]));
        TRY(progress_report(s->progress, "finding categories",
                            (double)(row - mine.begin) / (double)range_length(mine)));
    }
    return s->team->size > 1 ? scan_team_merge(s->team, s->levels, s->count) : STATUS_OK;
}

/* The first file decides the columns, so weights that only a later one has would go unused. */
static status check_no_new_weight(const scanner *s)
{
    const char *input = NULL;
    for (const candidate *c = s->candidates; c < s->candidates + s->count; c++)
        input = c->use.role == ROLE_INPUT ? c->field->name : input;
    const char *weight = column_roles_default_weight(s->current, input);
    if (!weight || column_roles_default_weight(s->first, input) || s->options->weight ||
        s->options->features.count)
        return STATUS_OK;
    return REFUSE("%s has the row weights '%s', and %s has none; give every file weights, or name "
                  "the inputs with --features to use none",
                  s->current->path, weight, s->first->path);
}

static status scan_file(scanner *s, size_t *rows)
{
    table *t = s->current;
    if (!t->reader->can_seek)
        return REFUSE("%s is not HDF5; convert it with ffnn_prepare", t->path);
    TRY(check_no_new_weight(s));
    for (candidate *c = s->candidates; c < s->candidates + s->count; c++) {
        TRY(find_in_current(s, c));
        if (t->fields[c->index].levels)
            TRY(add_listed_levels(s, c, &t->fields[c->index]));
    }
    TRY(read_levels(s));
    for (size_t i = 0; i < s->count; i++)
        TRY(table_use(t, s->candidates[i].index));
    *rows = t->rows;
    s->scan->draws_on_other_files |= t->draws_on_other_files;
    return STATUS_OK;
}

/* Why an input that the user did not ask for is of no use, or NULL. */
static const char *find_reason(const candidate *c, column_kind kind, level_kinds kinds)
{
    const level_set *l = &c->levels->all;
    if (c->use.role != ROLE_INPUT || c->use.is_named || c->use.is_categorical)
        return NULL;
    bool never_repeats = l->texts.count == l->present && l->present >= FEWEST_COUNTED;
    if (c->may_count_rows)
        return never_repeats && !kinds.fractions ? "identifier" : NULL;
    if (kind != COLUMN_CATEGORY)
        return NULL;
    if (level_set_is_varied(l) && 2 * kinds.quantities > l->texts.count)
        return "numbers with a unit; remove it to use them";
    if (level_set_is_varied(l))
        return 2 * kinds.phrases >= l->texts.count ? "free text" : "identifier";
    return never_repeats && name_suggests_identifier(c->field->name) ? "identifier" : NULL;
}

/* Strings of digits in HDF5 are codes, as someone chose not to store them as numbers. */
static column_kind find_kind(const candidate *c, level_kinds kinds)
{
    size_t count = c->levels->all.texts.count;
    if (c->use.is_categorical)
        return COLUMN_CATEGORY;
    if (c->use.is_numeric && c->field->kind == FIELD_TEXT)
        return COLUMN_NUMBER;
    if (c->field->kind == FIELD_DATES)
        return COLUMN_DATE;
    if (c->field->kind != FIELD_TEXT)
        return c->is_boolean ? COLUMN_BOOLEAN : COLUMN_NUMBER;
    if (!count)
        return c->levels->all.overflowed ? COLUMN_CATEGORY : COLUMN_NUMBER;
    if (kinds.booleans == count)
        return COLUMN_BOOLEAN;
    column_verdict verdict =
        column_judge((size_t[CELL_KINDS]){[CELL_NUMBER] = kinds.numbers,
                                          [CELL_DATE] = kinds.dates,
                                          [CELL_WORD] = count - kinds.numbers - kinds.dates});
    bool is_codes = verdict.kind == COLUMN_NUMBER && !kinds.fractions;
    return verdict.has_strays || is_codes ? COLUMN_CATEGORY : verdict.kind;
}

static status spell_booleans(const level_set *levels, names *spellings)
{
    const char *spelled[] = {"False", "True"};
    for (size_t i = levels->texts.count; i--;) {
        double value = cell_read_boolean(span_of(levels->texts.items[i]));
        if (!isnan(value))
            spelled[(int)value] = levels->texts.items[i];
    }
    TRY(names_add(spellings, spelled[0]));
    return names_add(spellings, spelled[1]);
}

static status check_levels(const scanner *s, const candidate *c, level_kinds kinds)
{
    const char *name = c->field->name;
    if (c->levels->all.overflowed) {
        const char *place = NULL;
        TRY(pool_format(&s->first->memory, &place, "%s, column '%s'", s->first->path, name));
        return level_set_refuse_overflow(place);
    }
    if (!c->use.is_categorical && level_set_has_strays(&c->levels->all, c->field->notation))
        return REFUSE("in %s, '%s' holds numbers and also '%s'; add --missing '%s' if that marks "
                      "a missing value, or --categorical '%s'",
                      s->first->path, name, kinds.word, kinds.word, name);
    return STATUS_OK;
}

static status add_column(const scanner *s, const candidate *c, column_kind kind)
{
    schema *found = &s->scan->schema;
    columns *list = c->use.role == ROLE_INPUT ? &found->inputs : &found->targets;
    bool is_number = kind == COLUMN_NUMBER;
    TRY(columns_add(list, &(column){.name = (char *)c->field->name,
                                    .kind = kind,
                                    .width = c->field->width,
                                    .is_bytes = is_number && c->is_bytes,
                                    .is_labels = is_number && c->field->is_labels}));
    if (list->width > MOST_ROW_VALUES)
        return REFUSE("%s is past the limit of %d values in a row; choose some with --features",
                      s->first->path, MOST_ROW_VALUES);
    TRY(layout_describe(s->first, (size_t)(c->field - s->first->fields),
                        &list->items[list->count - 1].layout));
    memcpy(list->items[list->count - 1].fills, c->fills, sizeof c->fills);
    list->items[list->count - 1].fill_count = is_number ? c->fill_count : 0;
    names *levels = &list->items[list->count - 1].levels;
    if (kind == COLUMN_BOOLEAN)
        return spell_booleans(&c->levels->all, levels);
    return kind == COLUMN_CATEGORY ? level_set_sort(&c->levels->all, levels) : STATUS_OK;
}

static status note_array(const scanner *s, const field *f)
{
    const char *line = NULL;
    TRY(pool_format(&s->first->memory, &line, "%s: %s -> %zu row%s x %zu column%s", f->name,
                    f->shape, f->rows, f->rows == 1 ? "" : "s", f->width,
                    f->width == 1 ? "" : "s"));
    return names_add(&s->scan->arrays, line);
}

static status conclude(const scanner *s, candidate *c)
{
    TRY(letter_case_merge(&c->levels->all.texts));
    level_kinds kinds = level_set_kinds(&c->levels->all, c->field->notation);
    column_kind kind = find_kind(c, kinds);
    const char *reason = find_reason(c, kind, kinds);
    if (reason)
        return leave_out(s->scan, c->field->name, reason);
    if (c->field->shape)
        TRY(note_array(s, c->field));
    if (c->use.role == ROLE_WEIGHT)
        return (s->scan->weight = strdup(c->field->name)) ? STATUS_OK : FAIL("out of memory");
    if (kind == COLUMN_CATEGORY)
        TRY(check_levels(s, c, kinds));
    return add_column(s, c, kind);
}

static void close_current(scanner *s)
{
    if (s->current != s->first)
        table_close(s->current);
    s->current = NULL;
}

static status scan_files(scanner *s, const names *paths, bool needs_target)
{
    schema_scan *found = s->scan;
    TRY(column_roles_list_names(s->options, &s->mentioned));
    table_request request = {s->options, .expected = &s->mentioned};
    TRY(table_open(paths->items[0], &request, &s->first));
    TRY(choose(s, needs_target));
    for (size_t i = 0; i < paths->count; i++) {
        s->current = s->first;
        if (i)
            TRY(table_open(paths->items[i], &request, &s->current));
        TRY(scan_file(s, &found->file_rows[i]));
        close_current(s);
    }
    for (size_t i = 0; s->options->rules == READ_FOR_VERSION_1_RUN && i < s->count; i++)
        s->levels[i].all.overflowed |= s->levels[i].all.texts.count > MOST_LEVELS_IN_VERSION_1;
    for (role r = ROLE_INPUT; r <= ROLE_WEIGHT; r++)
        for (size_t i = 0; i < s->count; i++)
            if (s->candidates[i].use.role == r)
                TRY(conclude(s, &s->candidates[i]));
    if (found->schema.inputs.count || !needs_target)
        return STATUS_OK;
    return REFUSE("%s has no column to predict from%s%s; name the inputs with --features",
                  s->first->path, found->left_out.count ? ", after leaving out " : "",
                  names_describe(&found->left_out, 10).text);
}

status schema_scan_files(const names *paths, const data_options *options, bool needs_target,
                         const scan_team *team, const progress *p, schema_scan *s)
{
    if (!(s->file_rows = calloc(paths->count, sizeof *s->file_rows)))
        return FAIL("out of memory");
    scanner working = {.options = options, .team = team, .progress = p, .scan = s};
    status result = scan_files(&working, paths, needs_target);
    for (size_t i = 0; i < working.count; i++)
        shared_levels_free(&working.levels[i]);
    close_current(&working);
    table_close(working.first);
    names_free(&working.mentioned);
    return result;
}

void schema_scan_free(schema_scan *s)
{
    schema_free(&s->schema);
    free(s->weight);
    free(s->file_rows);
    names_free(&s->arrays);
    names_free(&s->left_out);
    names_free(&s->reasons);
    *s = (schema_scan){0};
}
