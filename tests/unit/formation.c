/* More threads must never make a step much slower.
 *
 * The count here shares nothing with the estimate that formations are chosen by. It walks every
 * thread's own samples, units and blocks, and adds up the multiply-adds of whichever thread is the
 * last to reach each barrier. */
#include "train/step/formation.h"

#include <math.h>

#include "train/optim/muon.h"
#include "train/setup/defaults.h"
#include "train/step/break_even.h"
#include "unit/unit.h"

enum {
    MOST_THREADS = 128,
    INPUT_WORK = 8 /* the multiply-adds that bringing in one input counts as */
};

/* Only their shapes matter. */
static const kernels avx512 = {.lanes = 16, .tile_width = 64},
                     avx2 = {.lanes = 8, .tile_width = 16};

typedef struct {
    const workload *work;
    formation formation;
    double barrier; /* in multiply-adds */
} count;

static double waiting(const count *c, size_t threads)
{
    return threads > 1 ? c->barrier : 0;
}

static double product_work(const count *c, size_t units, size_t depth, size_t samples)
{
    size_t members = c->formation.group_size, most = 0;
    for (size_t i = 0; i < members; i++)
        most = size_max(most, range_length(range_part(units, PADDING, i, members)));
    return (double)(most * depth * samples) + waiting(c, members);
}

static double pass_work(const count *c, size_t rows)
{
    const network *n = c->work->network;
    size_t width = pass_panel_width(c->work->kernels, rows),
           capacity = round_up(rows, c->work->kernels->lanes);
    size_t samples = 0, summed = 0;
    for (size_t thread = 0; thread < c->formation.crew_size; thread++) {
        post p = formation_post(&c->formation, thread);
        size_t weights = 0;
        for (size_t i = 0; i < n->layer_count; i++) {
            weight_block b = division_block(&n->layers[i], c->work->kernels, p.in_crew);
            weights += range_length(b.rows) * range_length(b.columns);
        }
        summed = size_max(summed, weights);
        if (p.has_group)
            samples = size_max(
                samples, range_length(range_part(capacity, width, p.group, c->formation.groups)));
    }
    double work = (double)(summed * capacity) + 2 * waiting(c, c->formation.crew_size);
    work += (double)(INPUT_WORK * n->layers[0].inputs * samples) / (double)c->formation.group_size;
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        work += product_work(c, l->outputs, l->inputs, samples);
        work += i ? product_work(c, l->inputs, l->outputs, samples) : 0;
    }
    return work;
}

/* Five iterations of three products each. */
static double muon_work(const count *c, size_t thread)
{
    const network *n = c->work->network;
    size_t threads = c->formation.threads;
    double work = 0;
    for (size_t i = 0; c->work->uses_muon && i + 1 < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        size_t rows = size_min(l->inputs, l->outputs), columns = size_max(l->inputs, l->outputs);
        size_t mine = muon_is_shared(l) ? range_length(range_part(rows, PADDING, thread, threads))
                      : i % threads == thread ? rows
                                              : 0;
        work += (double)(5 * mine * rows * (2 * columns + rows));
        work += muon_is_shared(l) ? 12 * waiting(c, threads) : 0;
    }
    return work;
}

static double step_work(const workload *w, formation f, double barrier_cycles)
{
    const count c = {w, f, barrier_cycles * 2 * (double)w->kernels->lanes};
    assert_true(f.crews * f.crew_size <= f.threads && f.groups * f.group_size <= f.crew_size);
    division d = division_plan(w->network, w->rows);
    double update = 0;
    for (size_t thread = 0; thread < f.threads; thread++) {
        size_t added = 0;
        for (size_t i = 0; i < w->network->layer_count; i++)
            added += range_length(
                division_parameters(&w->network->layers[i], (member){thread, f.threads, NULL}));
        update = fmax(update, (double)(added * d.partials) + muon_work(&c, thread));
    }
    return (double)(divide_up(d.partials, f.crews) * d.passes) * pass_work(&c, d.pass_rows) +
           update + (f.crews > 1 ? 3 : 0) * waiting(&c, f.threads);
}

/* In cycles: the arithmetic alone, and then with a cheap barrier and a dear one. */
static const double barrier_prices[] = {0, 500, 2000};

/* `form` is tried from `fewest` threads up, at the first `prices` of the prices. */
static void check_counts(const workload *w, formation (*form)(const workload *, size_t),
                         size_t fewest, size_t prices)
{
    double best[] = {INFINITY, INFINITY, INFINITY};
    for (size_t threads = fewest; threads <= MOST_THREADS; threads++) {
        formation f = form(w, threads);
        assert_true(f.threads <= threads);
        for (size_t i = 0; i < prices; i++) {
            double work = step_work(w, f, barrier_prices[i]);
            if (work > 1.15 * best[i])
                fail_msg("%zu weights, %zu rows: %zu threads take %.2f times as long as fewer",
                         w->network->weight_count, w->rows, threads, work / best[i]);
            best[i] = fmin(best[i], work);
        }
    }
}

typedef struct {
    size_t rows, values, outputs; /* one output is a regression */
} data_size;

static void check_recipe(const data_size *t, const recipe *r, const char *preset)
{
    column inputs = {"x", COLUMN_NUMBER, .width = t->values, .is_bytes = t->values == 28 * 28};
    const schema columns = {.inputs = {&inputs, 1, .width = t->values}};
    const row_source rows = {.schema = &columns, .rows = t->rows};
    settings s = {0};
    assert_int_equal(
        settings_override(&s, "task", t->outputs > 1 ? "classification" : "regression"), STATUS_OK);
    bool suits = recipe_suits(r, &s, &columns.inputs, t->rows);
    assert_int_equal(settings_override(&s, "preset", preset), STATUS_OK);
    assert_int_equal(defaults_follow_recipe(&s, &(situation){.rows = &rows}, &(statistics){0}, r,
                                            (effort){t->rows, 1}),
                     STATUS_OK);
    size_t sizes[MOST_LAYERS + 1] = {t->values * (1 + s.bins)};
    memcpy(sizes + 1, s.hidden.widths, s.hidden.count * sizeof *sizes);
    sizes[s.hidden.count + 1] = t->outputs;
    const network n = network_shape(sizes, s.hidden.count + 1, ACTIVATION_RELU, false);
    const kernels *shapes[] = {&avx512, &avx2};
    for (size_t i = 0; suits && i < COUNT_OF(shapes); i++) {
        workload w = {&n, shapes[i], s.batch_size, .uses_muon = s.optimiser == OPTIMISER_MUON,
                      .ranks = 1};
        check_counts(&w, formation_choose, 1, COUNT_OF(barrier_prices));
        /* --threads starts as many as it says, and a linear model's step is shorter than the
         * barriers that they then meet at. */
        check_counts(&w, formation_arrange, 1, 1);
        if (s.hidden.count)
            check_counts(&w, formation_arrange, 2, COUNT_OF(barrier_prices));
    }
    settings_free(&s);
}

TEST(every_thread_count_is_within_15_percent_of_the_best_below_it)
{
    static const data_size tables[] = {{900, 8, 1},      {18000, 8, 1},   {18000, 20, 2},
                                       {100000, 54, 7},  {100000, 12, 1}, {3900000, 28, 2},
                                       {3900000, 28, 1}, {5000, 300, 1},  {54000, 784, 10}};
    for (const data_size *t = tables; t < tables + COUNT_OF(tables); t++) {
        for (const recipe *r = recipes; r->name; r++)
            check_recipe(t, r, "default");
        if (t->outputs == 1)
            check_recipe(t, usual_recipe, "surrogate");
    }
}

/* Leaving all threads but one idle would pass the test above. */
TEST(awkward_counts_of_cores_are_put_to_use)
{
    static const struct {
        size_t sizes[4], rows, cores;
        double speed_up;
    } cases[] = {{{340, 256, 256, 1}, 1024, 63, 40},
                 {{340, 256, 256, 1}, 1024, 127, 60},
                 {{784, 512, 256, 10}, 256, 45, 28},
                 {{8, 64, 64, 1}, 1024, 23, 14}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const network n = network_shape(cases[i].sizes, 3, ACTIVATION_RELU, false);
        const workload w = {&n, &avx512, .rows = cases[i].rows, .ranks = 1};
        assert_true(step_work(&w, formation_choose(&w, 1), 0) >=
                    cases[i].speed_up * step_work(&w, formation_choose(&w, cases[i].cores), 0));
    }
}

TEST(the_ranks_and_the_batch_that_a_hint_names_need_no_hint)
{
    const network n = network_shape((size_t[]){784, 512, 256, 10}, 3, ACTIVATION_RELU, false);
    spread s = {{.network = &n, .kernels = &avx512},
                .batch = 256,
                .threads = 1,
                .node_ranks = 64,
                .exchanged = n.parameter_count};
    for (s.ranks = 1; s.ranks <= 300; s.ranks++) {
        break_even found = break_even_find(s, 1000000);
        assert_true(s.ranks > 8 || (found.ranks == s.ranks && found.batch == 0));
        assert_true(s.ranks < 32 || (found.ranks >= 8 && found.ranks <= 16 && found.batch > 256));
        spread fewer = s, larger = s;
        fewer.ranks = found.ranks;
        larger.batch = size_max(found.batch, s.batch);
        assert_int_equal(break_even_find(fewer, 1000000).ranks, fewer.ranks);
        assert_int_equal(break_even_find(larger, 1000000).ranks, s.ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_count_is_within_15_percent_of_the_best_below_it),
        cmocka_unit_test(awkward_counts_of_cores_are_put_to_use),
        cmocka_unit_test(the_ranks_and_the_batch_that_a_hint_names_need_no_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
