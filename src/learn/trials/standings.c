/* Who leads in the trials, and who has won. */
#include "learn/trials/standings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "store/json.h"

size_t standings_lead(const entrant *all, size_t count, size_t *leaders, size_t most)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        size_t ahead = 0;
        for (size_t j = 0; j < count; j++)
            ahead += all[j].scores[0] < all[i].scores[0] ||
                     (all[j].scores[0] == all[i].scores[0] && j < i);
        if (ahead < most && !isnan(all[i].scores[0]))
            leaders[found++] = i;
    }
    return found;
}

/* Two models' losses on the same rows differ with a deviation of about half their mean, so this is
 * half a standard error. */
double standings_margin(size_t held_rows)
{
    return 0.25 / sqrt((double)held_rows);
}

static double best_score(const entrant *e)
{
    return fmin(e->scores[0], e->scores[1]);
}

/* The score that is worse than the best by this share. */
static double near_best(const entrant *all, size_t count, double share)
{
    double best = NAN;
    for (size_t i = 0; i < count; i++)
        best = fmin(best, best_score(&all[i]));
    /* A metric that rises when better is negated, and 1 is its best. */
    return best + share * (best >= 0 ? best : fabs(1 + best));
}

bool standings_qualify(const entrant *all, size_t count, size_t index, size_t most)
{
    double own = best_score(&all[index]);
    size_t ahead = 0;
    for (size_t i = 0; i < count; i++)
        ahead += best_score(&all[i]) < own || (best_score(&all[i]) == own && i < index);
    return !isnan(own) && ahead < most && (ahead < 2 || own <= near_best(all, count, 1));
}

size_t standings_winner(const entrant *all, size_t count, double margin, size_t otherwise)
{
    double limit = near_best(all, count, margin);
    for (size_t i = 0; i < count; i++)
        if (best_score(&all[i]) <= limit)
            return i;
    return otherwise;
}

static bool varies(const entrant *all, size_t count, const char *name)
{
    for (size_t i = 1; i < count; i++)
        if (!json_equal(json_object_get(all[i].settings, name),
                        json_object_get(all[0].settings, name)))
            return true;
    return false;
}

/* A recipe's length is chosen later, so it is not shown. */
static void add_options(json_t *row, const entrant *all, size_t count, const entrant *e)
{
    json_t *first = all[0].settings;
    for (void *i = json_object_iter(first); i; i = json_object_iter_next(first, i)) {
        const char *name = json_object_iter_key(i);
        if (varies(all, count, name) && !(e->recipe && strcmp(name, "epochs") == 0))
            json_object_set(row, name, json_object_get(e->settings, name));
    }
}

/* Only a near tie lets a loser score better than the winner. */
static const char *name_result(const entrant *e, const entrant *winner)
{
    return e == winner                          ? "won"
           : e->mishap                          ? e->mishap
           : best_score(e) < best_score(winner) ? "tied"
                                                : "lost";
}

json_t *standings_to_json(const entrant *all, size_t count, size_t winner, metric judge)
{
    json_t *table = json_array();
    for (const entrant *e = all; e < all + count; e++) {
        json_t *row = json_pack("{s:I, s:s*}", "trial", (json_int_t)json_array_size(table) + 1,
                                "recipe", e->recipe);
        add_options(row, all, count, e);
        for (size_t round = 0; round < (e->recipe ? ROUNDS : 1); round++) {
            char name[64];
            snprintf(name, sizeof name, "val_%s%s", metric_names[judge], round ? "_longer" : "");
            json_object_set_new(row, name,
                                json_from_number(metric_rises_when_better(judge)
                                                     ? -e->scores[round]
                                                     : e->scores[round]));
        }
        json_object_set_new(row, "seconds", json_real(round(e->seconds * 1000) / 1000));
        json_object_set_new(row, "result", json_string(name_result(e, all + winner)));
        json_array_append_new(table, row);
    }
    return table;
}
