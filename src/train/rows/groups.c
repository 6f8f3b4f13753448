/* Tells an identifier of groups from a category whose effect is to be learnt. */
#include "train/rows/groups.h"

#include <math.h>

#include "data/column_roles.h"
#include "train/rows/column_names.h"

enum {
    FEWEST_SUBJECTS = 10,
    FEWEST_GROUPS = 20,
    FEWEST_PAIRS = 10,
    SMALL_GROUP = 20, /* rows; a network learns little of so many groups from their numbers */
    MOST_SEARCHED = 256
};

typedef enum { IS_CONSTANT, IS_FIXED_IN_GROUPS, VARIES_IN_GROUPS } behaviour;

static bool are_alike(series s, const ranked_row *a, const ranked_row *b)
{
    double x = series_at(s, a->row), y = series_at(s, b->row);
    return x == y || (isnan(x) && isnan(y));
}

/* Compares how often it differs between two rows of a group, and between two far apart. */
static behaviour behaviour_of(series s, const ranking *r)
{
    double within = 0, between = 0;
    for (size_t i = 1; i < r->count; i++)
        if (r->items[i].value == r->items[i - 1].value) {
            within += !are_alike(s, &r->items[i], &r->items[i - 1]);
            between += !are_alike(s, &r->items[i], &r->items[(i + r->count / 2) % r->count]);
        }
    if (within < 0.1 * between && between >= FEWEST_PAIRS)
        return IS_FIXED_IN_GROUPS;
    return within > 0 ? VARIES_IN_GROUPS : IS_CONSTANT;
}

/* The other inputs that are fixed in each group, and so give it away; and those that vary. */
static void count_inputs(const glimpse *g, const group_candidate *c, const ranking *r,
                         size_t counts[VARIES_IN_GROUPS + 1])
{
    for (size_t v = 0; v < size_min(g->rows.source->schema->inputs.width, MOST_SEARCHED); v++)
        if (glimpse_input(g, v).first != c->values.first)
            counts[behaviour_of(glimpse_input(g, v), r)]++;
}

static bool makes_groups(const glimpse *g, const group_candidate *c, const ranking *r,
                         series_outline o)
{
    bool is_learnt = c->kind == GROUPS_OF_CHOSEN || name_suggests_category(c->name);
    bool is_identifier = name_suggests_identifier(c->name);
    if (name_suggests_subject(c->name) || (c->kind == GROUPS_OF_UNUSED && !is_learnt))
        return true;
    bool has_outcome = behaviour_of(glimpse_target(g, 0), r) == IS_FIXED_IN_GROUPS;
    if (r->distinct < FEWEST_GROUPS || (!has_outcome && (is_learnt || !is_identifier)))
        return false;
    size_t inputs[VARIES_IN_GROUPS + 1] = {0};
    count_inputs(g, c, r, inputs);
    bool is_in_blocks = o.rises + o.falls < r->distinct, is_number = c->kind == GROUPS_OF_NUMBER;
    if (is_identifier && !is_learnt)
        return has_outcome || inputs[IS_FIXED_IN_GROUPS] || is_in_blocks ||
               (is_number && r->count <= SMALL_GROUP * r->distinct);
    /* Under another name, a number must look like a code, and not like one of the traits. */
    bool is_code = !is_number || o.falls == 0 || o.greatest - o.least < 2 * (double)r->distinct;
    return is_code && inputs[IS_FIXED_IN_GROUPS] >= 2 && inputs[VARIES_IN_GROUPS] &&
           (is_identifier || !is_learnt) && !name_suggests_position(c->name);
}

status groups_judge(const glimpse *g, const group_candidate *c, size_t *strength)
{
    series_outline o = series_describe(c->values);
    *strength = 0;
    if (!o.is_whole || !(o.greatest - o.least + 1 >= FEWEST_SUBJECTS) ||
        2 * o.present < g->rows.count)
        return STATUS_OK;
    pool scratch = {0};
    ranking r;
    status s = series_rank(c->values, &scratch, &r);
    /* A part of a table shows few of the repeats that it has. */
    size_t fewest_pairs = size_max(FEWEST_PAIRS, g->is_whole ? r.count / 20 : 0);
    if (s == STATUS_OK && r.distinct >= FEWEST_SUBJECTS && r.count - r.distinct >= fewest_pairs &&
        makes_groups(g, c, &r, o)) {
        /* Of two named ones, such as a patient and a visit, the coarser holds the other. */
        bool is_named = name_suggests_identifier(c->name);
        *strength = name_suggests_subject(c->name) ? 3 * g->rows.count - r.distinct
                    : is_named                     ? 2 * g->rows.count - r.distinct
                                                   : r.distinct;
    }
    pool_free(&scratch);
    return s;
}
