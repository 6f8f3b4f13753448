/* Finds each chosen column's kind and levels, across all the files. */
#include "data/survey.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "data/choice.h"
#include "data/levels.h"
#include "store/catalog.h"

enum { BATCH_ROWS = 4096, COUNTED_ROWS = 4096, FEWEST_COUNTED = 3 };

typedef struct {
    const field *field; /* in the first file */
    casting casting;
    size_t index; /* of its field in the current file */
    bool is_bytes, is_boolean;
    bool may_count_rows; /* a number named like an identifier, whose first values are in `levels` */
    level_set levels;
} candidate;

typedef struct {
    const data_options *options;
    const progress *progress;
    survey *survey;
    names mentioned;
    table *first, *current;
    candidate *candidates;
    size_t count;
    missing_marks marks;
} surveyor;

static bool has_levels(const candidate *c)
{
    return c->field->kind == FIELD_TEXT || c->casting.is_categorical;
}

static status leave_out(survey *s, const char *name, const char *reason)
{
    TRY(names_add(&s->left_out, name));
    return names_add(&s->reasons, reason);
}

static status choose(surveyor *s, bool needs_target)
{
    table *t = s->first;
    choice chosen;
    TRY(choice_make(t, s->options, needs_target, &chosen));
    TRY(ALLOCATE(&t->memory, s->candidates, chosen.count));
    for (s->count = 0; s->count < chosen.count; s->count++) {
        size_t index = chosen.order[s->count];
        candidate *c = &s->candidates[s->count];
        *c = (candidate){&t->fields[index], chosen.fields[index], .is_bytes = true,
                         .is_boolean = true};
        c->may_count_rows = c->casting.role == ROLE_INPUT && !c->casting.is_named &&
                            !has_levels(c) && c->field->width == 1 &&
                            choice_names_identifier(c->field->name);
    }
    for (size_t i = 0; i < t->names.count; i++)
        if (chosen.fields[i].reason)
            TRY(leave_out(s->survey, t->fields[i].name, chosen.fields[i].reason));
    names *missing = &s->survey->schema.missing;
    TRY(names_add_all(missing, &s->options->missing));
    for (size_t i = 0; i < t->recorded.missing.count; i++)
        if (names_find(missing, t->recorded.missing.items[i]) == NAME_ABSENT)
            TRY(names_add(missing, t->recorded.missing.items[i]));
    return missing_marks_make(&t->memory, missing, &s->marks);
}

static field_kind broad_kind(const field *f)
{
    return f->kind == FIELD_BOOLEANS ? FIELD_NUMBERS : f->kind;
}

static status find_in_current(surveyor *s, candidate *c)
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
    if (broad_kind(f) != broad_kind(c->field) && !c->casting.is_categorical && !f->obstacle)
        return REFUSE("'%s' holds %s in %s but %s in %s; give all the CSV files to one "
                      "ffnn_prepare, or add --categorical '%s'",
                      name, kinds[c->field->kind], s->first->path, kinds[f->kind], t->path, name);
    if (f->epoch && c->field->epoch && strcmp(f->epoch, c->field->epoch) != 0)
        return REFUSE("'%s' counts %s in %s but %s in %s; give the files the same units, or add "
                      "--ignore '%s'",
                      name, c->field->epoch, s->first->path, f->epoch, t->path, name);
    c->is_bytes &= f->kind == FIELD_NUMBERS && f->type <= ELEMENT_UINT8;
    c->is_boolean &= f->kind == FIELD_BOOLEANS;
    return STATUS_OK;
}

static status add_listed_levels(const surveyor *s, candidate *c, const field *f)
{
    size_t present = c->levels.present + f->present, code = 0;
    for (size_t i = 0; i < f->levels->count; i++)
        if (!cell_is_missing(span_of(f->levels->items[i]), f->notation, &s->marks))
            TRY(level_set_add(&c->levels, span_of(f->levels->items[i]), &code));
    c->levels.present = present;
    return STATUS_OK;
}

static bool wants_rows(const surveyor *s, const candidate *c)
{
    if (c->may_count_rows)
        return s->current == s->first && s->current->first + s->current->count < COUNTED_ROWS;
    return has_levels(c) && !s->current->fields[c->index].levels && !c->levels.overflowed;
}

static status add_batch(const surveyor *s, candidate *c)
{
    table *t = s->current;
    for (size_t row = 0, code = 0; row < t->count; row++) {
        span text = span_trim(table_text(t, c->index, row));
        if (cell_is_missing(text, t->fields[c->index].notation, &s->marks))
            continue;
        size_t known = c->levels.texts.count;
        TRY(level_set_add(&c->levels, text, &code));
        if (code == known && span_valid_length(text) < text.length)
            return REFUSE("%s: the text is not UTF-8; write it again as UTF-8, or add --ignore",
                          table_place(t, c->field->name, row).text);
    }
    return STATUS_OK;
}

/* Reads the fields whose levels the file does not list, for as long as any needs it. */
static status scan_current(surveyor *s)
{
    table *t = s->current;
    bool *wanting = NULL;
    TRY(ALLOCATE(&t->memory, wanting, s->count));
    for (;;) {
        bool any = false;
        for (size_t i = 0; i < s->count; i++) {
            any |= wanting[i] = wants_rows(s, &s->candidates[i]);
            if (wanting[i])
                TRY(table_use(t, s->candidates[i].index));
        }
        if (any)
            TRY(table_advance(t, BATCH_ROWS - (t->first + t->count) % BATCH_ROWS));
        if (!any || !t->count)
            return STATUS_OK;
        for (size_t i = 0; i < s->count; i++)
            if (wanting[i])
                TRY(add_batch(s, &s->candidates[i]));
        TRY(progress_report(s->progress, "finding categories", t->fraction));
    }
}

/* The first file decides the columns, so weights that only a later one has would go unused. */
static status check_no_new_weight(const surveyor *s)
{
    const char *input = NULL;
    for (const candidate *c = s->candidates; c < s->candidates + s->count; c++)
        input = c->casting.role == ROLE_INPUT ? c->field->name : input;
    const char *weight = choice_default_weight(s->current, input);
    if (!weight || choice_default_weight(s->first, input) || s->options->weight ||
        s->options->features.count)
        return STATUS_OK;
    return REFUSE("%s has the row weights '%s', and %s has none; give every file weights, or name "
                  "the inputs with --features to use none",
                  s->current->path, weight, s->first->path);
}

static status survey_current(surveyor *s, size_t *rows)
{
    table *t = s->current;
    if (t->format != FORMAT_HDF5)
        return REFUSE("%s is not HDF5; convert it with ffnn_prepare", t->path);
    TRY(check_no_new_weight(s));
    for (candidate *c = s->candidates; c < s->candidates + s->count; c++) {
        TRY(find_in_current(s, c));
        if (t->fields[c->index].levels)
            TRY(add_listed_levels(s, c, &t->fields[c->index]));
    }
    TRY(scan_current(s));
    for (size_t i = 0; i < s->count; i++)
        TRY(table_use(t, s->candidates[i].index));
    *rows = t->rows;
    return STATUS_OK;
}

/* Why an input that the user did not ask for is of no use, or NULL. */
static const char *find_reason(const candidate *c, column_kind kind, level_census census)
{
    const level_set *l = &c->levels;
    if (c->casting.role != ROLE_INPUT || c->casting.is_named || c->casting.is_categorical)
        return NULL;
    bool never_repeats = l->texts.count == l->present && l->present >= FEWEST_COUNTED;
    if (c->may_count_rows)
        return never_repeats && !census.fractions ? "identifier" : NULL;
    if (kind != COLUMN_CATEGORY)
        return NULL;
    if (level_set_is_varied(l) && 2 * census.quantities > l->texts.count)
        return "numbers with a unit; remove it to use them";
    if (level_set_is_varied(l))
        return 2 * census.phrases >= l->texts.count ? "free text" : "identifier";
    return never_repeats && choice_names_identifier(c->field->name) ? "identifier" : NULL;
}

/* Strings of digits in HDF5 are codes, as someone chose not to store them as numbers. */
static column_kind find_kind(const candidate *c, level_census census)
{
    size_t count = c->levels.texts.count;
    if (c->casting.is_categorical)
        return COLUMN_CATEGORY;
    if (c->field->kind == FIELD_DATES)
        return COLUMN_DATE;
    if (c->field->kind != FIELD_TEXT)
        return c->is_boolean ? COLUMN_BOOLEAN : COLUMN_NUMBER;
    if (!count)
        return c->levels.overflowed ? COLUMN_CATEGORY : COLUMN_NUMBER;
    if (census.booleans == count)
        return COLUMN_BOOLEAN;
    if (census.dates == count)
        return COLUMN_DATE;
    return census.numbers == count && census.fractions ? COLUMN_NUMBER : COLUMN_CATEGORY;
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

static status check_levels(const surveyor *s, const candidate *c, level_census census)
{
    const char *name = c->field->name;
    if (c->levels.overflowed) {
        const char *place = NULL;
        TRY(pool_format(&s->first->memory, &place, "%s, column '%s'", s->first->path, name));
        return level_set_refuse_overflow(place);
    }
    if (!c->casting.is_categorical && level_set_has_strays(&c->levels, c->field->notation))
        return REFUSE("in %s, '%s' holds numbers and also '%s'; add --missing '%s' if that marks "
                      "a missing value, or --categorical '%s'",
                      s->first->path, name, census.word, census.word, name);
    return STATUS_OK;
}

static status add_column(const surveyor *s, const candidate *c, column_kind kind)
{
    schema *found = &s->survey->schema;
    columns *list = c->casting.role == ROLE_INPUT ? &found->inputs : &found->targets;
    bool is_number = kind == COLUMN_NUMBER;
    TRY(columns_add(list, &(column){.name = (char *)c->field->name,
                                    .kind = kind,
                                    .width = c->field->width,
                                    .is_bytes = is_number && c->is_bytes,
                                    .is_labels = is_number && c->field->is_labels}));
    if (list->width > MOST_ROW_VALUES)
        return REFUSE("%s is past the limit of %d values in a row; choose some with --features",
                      s->first->path, MOST_ROW_VALUES);
    names *levels = &list->items[list->count - 1].levels;
    if (kind == COLUMN_BOOLEAN)
        return spell_booleans(&c->levels, levels);
    return kind == COLUMN_CATEGORY ? level_set_sort(&c->levels, levels) : STATUS_OK;
}

static status note_array(const surveyor *s, const field *f)
{
    const char *line = NULL;
    TRY(pool_format(&s->first->memory, &line, "%s: %s -> %zu row%s x %zu column%s", f->name,
                    f->shape, f->rows, f->rows == 1 ? "" : "s", f->width,
                    f->width == 1 ? "" : "s"));
    return names_add(&s->survey->arrays, line);
}

static status conclude(const surveyor *s, const candidate *c)
{
    level_census census = level_set_census(&c->levels, c->field->notation);
    column_kind kind = find_kind(c, census);
    const char *reason = find_reason(c, kind, census);
    if (reason)
        return leave_out(s->survey, c->field->name, reason);
    if (c->field->shape)
        TRY(note_array(s, c->field));
    if (c->casting.role == ROLE_WEIGHT)
        return (s->survey->weight = strdup(c->field->name)) ? STATUS_OK : FAIL("out of memory");
    if (kind == COLUMN_CATEGORY)
        TRY(check_levels(s, c, census));
    return add_column(s, c, kind);
}

static void close_current(surveyor *s)
{
    if (s->current != s->first)
        table_close(s->current);
    s->current = NULL;
}

static status survey_all(surveyor *s, const names *paths, bool needs_target)
{
    survey *found = s->survey;
    TRY(choice_list_names(s->options, &s->mentioned));
    table_request request = {s->options, &s->mentioned, false};
    TRY(table_open(paths->items[0], &request, &s->first));
    TRY(choose(s, needs_target));
    for (size_t i = 0; i < paths->count; i++) {
        s->current = s->first;
        if (i)
            TRY(table_open(paths->items[i], &request, &s->current));
        TRY(survey_current(s, &found->file_rows[i]));
        close_current(s);
    }
    for (role r = ROLE_INPUT; r <= ROLE_WEIGHT; r++)
        for (size_t i = 0; i < s->count; i++)
            if (s->candidates[i].casting.role == r)
                TRY(conclude(s, &s->candidates[i]));
    if (found->schema.inputs.count || !needs_target)
        return STATUS_OK;
    return REFUSE("%s has no column to predict from%s%s; name the inputs with --features",
                  s->first->path, found->left_out.count ? ", after leaving out " : "",
                  names_describe(&found->left_out, 10).text);
}

status survey_files(const names *paths, const data_options *options, bool needs_target,
                    const progress *p, survey *s)
{
    if (!(s->file_rows = calloc(paths->count, sizeof *s->file_rows)))
        return FAIL("out of memory");
    surveyor working = {.options = options, .progress = p, .survey = s};
    status result = survey_all(&working, paths, needs_target);
    for (size_t i = 0; i < working.count; i++)
        names_free(&working.candidates[i].levels.texts);
    close_current(&working);
    table_close(working.first);
    names_free(&working.mentioned);
    return result;
}

void survey_free(survey *s)
{
    schema_free(&s->schema);
    free(s->weight);
    free(s->file_rows);
    names_free(&s->arrays);
    names_free(&s->left_out);
    names_free(&s->reasons);
    *s = (survey){0};
}
