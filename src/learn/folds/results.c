/* The end of a run with folds. */
#include "learn/folds/results.h"

#include <math.h>

#include "learn/folds/bars.h"
#include "learn/folds/mixing.h"

/* Values that the ranks judge together before they meet. Each rank then holds them all. */
enum { BLOCK_VALUES = 1 << 17, FEWEST_BLOCK_ROWS = 256 };

static status pass_over(void *context, const verdict *v)
{
    (void)context, (void)v;
    return STATUS_OK;
}

static status judge_block(jury *j, const fold_run *f, range block, verdict_taker to)
{
    f->rows->seek(f->rows, block.begin);
    for (size_t row = block.begin; row < block.end;) {
        raw_rows rows;
        TRY(f->rows->read(f->rows, block.end - row, &rows));
        TRY(jury_judge(j, &rows, &f->split, to));
        row += rows.count;
    }
    return STATUS_OK;
}

static status judge_all_rows(jury *j, fold_results *made, const fold_run *f,
                             const verdict_watcher *watcher)
{
    communicator *ranks = f->at->ranks;
    size_t rows = f->rows->rows;
    size_t block =
        size_clamp(divide_up(rows, ranks->size), FEWEST_BLOCK_ROWS,
                   size_max(BLOCK_VALUES / (f->outputs * ranks->size), FEWEST_BLOCK_ROWS));
    TRY(jury_start(j, &made->judged, f->roster->folds, f->at->machine.kernels, f->threads));
    if (watcher)
        TRY(watcher->start(watcher->taker.context, &made->judged));
    for (size_t round = 0; round < rows; round += block * ranks->size) {
        size_t first = size_min(round + block * ranks->rank, rows);
        TRY(judge_block(j, f, (range){first, size_min(first + block, rows)},
                        watcher ? watcher->taker : (verdict_taker){pass_over, NULL}));
        if (watcher)
            TRY(watcher->end_round(watcher->taker.context));
        TRY(communicator_check_loading(ranks));
        TRY(progress_report(f->at->progress, "predicting out of fold",
                            (double)round / (double)rows));
    }
    TRY(scorer_merge(&j->metrics, ranks));
    made->validation = metrics_to_json(&j->metrics);
    return STATUS_OK;
}

static status score_test_rows(fold_results *made, const fold_run *f, row_source *source,
                              held_out *h, scorer *s)
{
    bool complete = false;
    TRY(held_out_load(h, &made->model, source, f->at, f->held_out_bytes));
    TRY(scorer_start(s, &made->model, f->at, f->threads, h->mine.count));
    TRY(scorer_run(s, &h->mine, NULL, NULL, &complete));
    if (!complete)
        return FAIL_AS(STATUS_PAUSED, "Paused while scoring the test rows");
    made->test = metrics_to_json(&s->metrics);
    return STATUS_OK;
}

static status test_model(fold_results *made, const fold_run *f, row_source *source)
{
    held_out h = {0};
    scorer s = {0};
    status result = score_test_rows(made, f, source, &h, &s);
    scorer_free(&s);
    held_out_free(&h);
    return result;
}

status fold_results_make(fold_results *made, fold_run *f, row_source *test,
                         const verdict_watcher *watcher)
{
    const roster *r = f->roster;
    bool has_bars = bars_suit(&f->first);
    if (has_bars || mixing_is_needed(r))
        TRY(fold_run_take_table(f));
    TRY(fold_run_mix(f));
    made->mixture = f->mixture;
    TRY(mixture_assemble(&made->mixture, r, true, &made->judged));
    TRY(mixture_assemble(&made->mixture, r, false, &made->model));
    if (has_bars)
        TRY(bars_fit(&made->judged, &made->model, r->folds, &f->table, f->at, f->threads));
    fold_run_drop_tables(f);
    jury j = {0};
    status s = judge_all_rows(&j, made, f, watcher);
    jury_free(&j);
    return s == STATUS_OK && test ? test_model(made, f, test) : s;
}

json_t *fold_results_list_members(const roster *r, const mixture *m)
{
    json_t *list = json_array();
    for (size_t i = 0; i < r->count; i++) {
        const trainee *t = &r->trainees[i];
        json_t *loss = json_object_get(state_validation_metrics(&t->state), "loss");
        // clang-format off
        json_array_append_new(list, json_pack("{s:I, s:O, s:I, s:s, s:o, s:I, s:O?, s:f}",
            "member", (json_int_t)i + 1,
            "recipe", t->recipe,
            "fold", (json_int_t)(i % r->folds) + 1,
            "status", trainee_stage_names[t->stage],
            "share", json_from_number(m ? m->shares[i / r->folds] / (double)r->folds : NAN),
            "steps", (json_int_t)t->state.position.step,
            "val_loss", roster_is_noise(r, i) ? NULL : loss,
            "seconds", round(t->state.seconds[TIME_TOTAL] * 1000) / 1000));
        // clang-format on
    }
    return list;
}

void fold_results_free(fold_results *made)
{
    model_free(&made->model);
    model_free(&made->judged);
    json_decref(made->validation);
    json_decref(made->test);
    *made = (fold_results){0};
}
