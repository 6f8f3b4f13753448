/* The networks of a run with folds. */
#include "learn/folds/roster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/requirements.h"
#include "store/entries.h"
#include "train/state_file.h"

/* Seeds go round, so that none passes the most that --seed takes. */
static const size_t SEEDS = 1000000000000000;

const char *const trainee_stage_names[] = {"waiting", "begun", "finished", "diverged"};

// clang-format off
static const stored_entry roster_entries[] = {
    {"folds",        ENTRY_COUNT, .offset = offsetof(roster, folds)},
    {"recipes",      ENTRY_COUNT, .offset = offsetof(roster, recipes)},
    {"learns_noise", ENTRY_FLAG,  .offset = offsetof(roster, learns_noise)},
    {0}};

static const stored_entry trainee_entries[] = {
    {"recipe",        ENTRY_JSON,   .offset = offsetof(trainee, recipe)},
    {"settings",      ENTRY_JSON,   .offset = offsetof(trainee, settings)},
    {"stage",         ENTRY_CHOICE, .offset = offsetof(trainee, stage)},
    {"planned_steps", ENTRY_COUNT,  .offset = offsetof(trainee, planned_steps)},
    {0}};
// clang-format on

static status add_trainees(roster *r, const char *name, const json_t *common, size_t seed)
{
    TRY(RESERVE(r->trainees, r->capacity, r->count + r->folds));
    for (size_t fold = 0; fold < r->folds; fold++, r->count++) {
        json_t *own = json_deep_copy(common);
        json_object_set_new(own, "seed", json_integer((json_int_t)((seed + r->count) % SEEDS)));
        r->trainees[r->count] = (trainee){json_string(name), .settings = own};
    }
    return STATUS_OK;
}

status roster_add_recipe(roster *r, const char *name, const settings *s)
{
    json_t *common = settings_to_json(s);
    r->folds = s->folds;
    r->recipes++;
    status result = common ? add_trainees(r, name, common, s->seed) : FAIL("out of memory");
    json_decref(common);
    return result;
}

/* The noise's rows come with their folds and are in no order, so its split is random. */
status roster_add_noise(roster *r, const settings *given)
{
    json_t *common = json_pack("{s:s, s:s, s:s, s:s, s:I, s:i, s:f}", "task", "regression", "loss",
                               "gaussian", "hidden", "48,48", "split", "random", "folds",
                               (json_int_t)r->folds, "bins", 8, "dropout", 0.0);
    r->learns_noise = true;
    status result = add_trainees(r, "noise", common, given->seed);
    json_decref(common);
    return result;
}

size_t roster_next(const roster *r)
{
    size_t next = 0;
    while (next < r->count && trainee_is_over(&r->trainees[next]))
        next++;
    return next;
}

bool roster_can_use(const roster *r, size_t recipe)
{
    for (size_t fold = 0; fold < r->folds; fold++)
        if (roster_trainee(r, recipe, fold)->stage == STAGE_DIVERGED)
            return false;
    return true;
}

bool roster_has_hope(const roster *r)
{
    for (size_t recipe = 0; recipe < r->recipes; recipe++)
        if (roster_can_use(r, recipe))
            return true;
    return false;
}

size_t roster_steps(const roster *r)
{
    size_t steps = 0;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++)
        steps += t->state.position.step;
    return steps;
}

size_t roster_planned_steps(const roster *r)
{
    size_t steps = 0, latest = 0;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++) {
        latest = t->planned_steps ? t->planned_steps : latest;
        steps += trainee_is_over(t) ? t->state.position.step : latest;
    }
    return steps;
}

status trainee_settings(const trainee *t, const settings *given, settings *s)
{
    *s = (settings){
        .precision = given->precision, .threads = given->threads, .memory = given->memory};
    return settings_suggest_json(s, t->settings);
}

/* Adds a line after its member's number. Member 0 stands for the header. */
static status add_line(history *all, size_t member, const char *line, size_t length)
{
    char number[32];
    snprintf(number, sizeof number, "%zu,", member);
    TRY(history_add_text(all, member ? number : "member,"));
    return history_add_bytes(all, line, length);
}

/* The noise's losses are of another thing, and would only mislead among the others. */
status roster_join_histories(const roster *r, history *all)
{
    history_free(all);
    for (size_t i = 0; i < r->recipes * r->folds; i++) {
        const char *line = r->trainees[i].history.text;
        for (bool is_header = true; line && *line; is_header = false) {
            size_t length = strcspn(line, "\n");
            length += line[length] != '\0';
            if (!is_header || !all->length)
                TRY(add_line(all, is_header ? 0 : i + 1, line, length));
            line += length;
        }
    }
    return history_add_text(all, all->length ? "" : "member,epoch,step,seconds,lr,train_loss\n");
}

static void trainee_free(trainee *t)
{
    json_decref(t->recipe);
    json_decref(t->settings);
    state_free(&t->state);
    history_free(&t->history);
    *t = (trainee){0};
}

static bool has_state(const trainee *t)
{
    return t->stage == STAGE_BEGUN || t->stage == STAGE_FINISHED;
}

static status exchange_within(trainee *t, archive *a)
{
    TRY(entries_exchange(trainee_entries, a, "/trainee", t));
    if (t->stage > STAGE_DIVERGED || !json_is_string(t->recipe) || !json_is_object(t->settings))
        return state_papers_refuse(a);
    if (t->stage != STAGE_WAITING)
        TRY(history_exchange(&t->history, a));
    if (!has_state(t))
        return STATUS_OK;
    state_papers papers = {0};
    if (archive_is_writing(a))
        papers = (state_papers){json_object(), json_object()};
    status s = state_exchange(&t->state, a, &papers);
    state_papers_free(&papers);
    return s == STATUS_OK && !t->state.best ? state_papers_refuse(a) : s;
}

static status exchange_trainee(roster *r, size_t index, archive *a)
{
    char group[32];
    snprintf(group, sizeof group, "/folds/%zu", index);
    if (!archive_is_writing(a))
        trainee_free(&r->trainees[index]);
    size_t outer = archive_enter(a, group);
    status s = exchange_within(&r->trainees[index], a);
    archive_leave(a, outer);
    return s;
}

status roster_exchange(roster *r, archive *a)
{
    TRY(entries_exchange(roster_entries, a, "/folds/roster", r));
    if (r->folds < 2 || r->folds > MOST_FOLDS || r->recipes < 1 || r->recipes > MOST_RECIPES)
        return state_papers_refuse(a);
    size_t count = (r->recipes + r->learns_noise) * r->folds;
    TRY(RESERVE(r->trainees, r->capacity, count));
    while (r->count < count)
        r->trainees[r->count++] = (trainee){0};
    for (size_t i = 0; i < count; i++)
        TRY(exchange_trainee(r, i, a));
    return STATUS_OK;
}

void roster_require(const roster *r, stamp *s)
{
    stamp_require(s, REQUIRES_FOLDS);
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++)
        if (has_state(t))
            requirements_list(&t->state.model, s);
}

/* One trainee on its way between ranks. */
typedef struct {
    roster *roster;
    size_t index;
} parcel;

static status exchange_parcel(archive *a, void *context)
{
    const parcel *p = context;
    return exchange_trainee(p->roster, p->index, a);
}

static status pass_on(parcel p, communicator *ranks, bool sends, pool *scratch)
{
    stamp s = stamp_of(&checkpoint_format);
    byte_buffer image = {0};
    if (sends)
        TRY(archive_write_image(&s, exchange_parcel, &p, scratch, &image));
    TRY(communicator_join(ranks, scratch, image.bytes, image.size, 1, &image));
    return sends ? STATUS_OK
                 : archive_read(&image, "another rank's network",
                                &(archive_reader){NULL, exchange_parcel, .context = &p});
}

status roster_share(roster *r, size_t index, communicator *ranks, size_t from)
{
    pool scratch = {0};
    status s = ranks->size > 1 ? pass_on((parcel){r, index}, ranks, from == ranks->rank, &scratch)
                               : STATUS_OK;
    pool_free(&scratch);
    return s;
}

void roster_free(roster *r)
{
    for (size_t i = 0; i < r->count; i++)
        trainee_free(&r->trainees[i]);
    free(r->trainees);
    *r = (roster){0};
}
