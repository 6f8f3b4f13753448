/* The recipes. docs/defaults.md says what each is for. */
#include "train/setup/recipes.h"

#define OPTIONS(...) .options = ((const option_value[]){__VA_ARGS__, {0}})
#define UNCLIPPED                                \
    {"scale", "standard"}, {"soft-clip", "off"}, \
    {                                            \
        "bins", "0"                              \
    }

// clang-format off
const recipe recipes[] = {
    {"linear", DATA_TABLE | DATA_WIDE, FOR_ANY_TASK, .most_rows = 50000,
     OPTIONS(UNCLIPPED, {"activation", "relu"}), {"none", "none", "none"}, .length = 0.7, .batch = 1},
    {"usual", DATA_ANY, FOR_ANY_TASK, .length = 0.5, .batch = 1},
    {"unbinned", DATA_TABLE, FOR_CLASSES,
     OPTIONS({"bins", "0"}, {"sparsity", "0"}, {"dropout", "0.15"}), .length = 0.5, .batch = 1},
    {"sparse", DATA_WIDE, FOR_ANY_TASK,
     OPTIONS({"sparsity", "0.1"}, {"activation", "gelu"}), {"128,128", "256,256", "256,256"},
     .length = 0.7, .batch = 1},
    {"smooth", DATA_TABLE | DATA_WIDE, FOR_REGRESSION,
     OPTIONS(UNCLIPPED, {"optimizer", "muon"}, {"activation", "silu"}),
     {"64,64,64", "128,128,128", "192,192,192"}, .length = 1.5, .batch = 4, .muon_sparsity = 0.02},
    {"sharp", DATA_TABLE, FOR_ANY_TASK,
     OPTIONS({"bins", "32"}, {"optimizer", "muon"}, {"activation", "silu"}),
     {"64,64,64", "96,96,96", "128,128,128"}, .length = 0.6, .batch = 4, .muon_sparsity = 0.1},
    {"fine", DATA_TABLE, FOR_ANY_TASK, .most_values = 24, .is_for_mixing = true,
     OPTIONS({"bins", "128"}, {"optimizer", "muon"}, {"activation", "silu"}, {"dropout", "0.05"}),
     {"96,96,96", "96,96,96", "128,128,128"}, .length = 0.6, .batch = 4, .muon_sparsity = 0.05},

    /* A whole run is three times Muon's first trial, as it starts slowly, and nine times BFGS's. */
    {"muon", DATA_ANY, FOR_ANY_TASK, .length = 1. / 3, .batch = 1, .family = FAMILY_SURROGATE},
    {"compact", DATA_ANY, FOR_ANY_TASK, .hidden = {"12,12", "16,16"},
     .length = 1. / 9, .batch = 1, .family = FAMILY_BFGS},
    {"wide", DATA_ANY, FOR_ANY_TASK, .hidden = {"24,24", "32,32"},
     .length = 1. / 9, .batch = 1, .family = FAMILY_BFGS},
    {"deep", DATA_ANY, FOR_ANY_TASK, .hidden = {"20,20,20", "24,24,24"},
     .length = 1. / 9, .batch = 1, .family = FAMILY_BFGS},
    {0}};
// clang-format on

const recipe *const usual_recipe = &recipes[1];

data_shape recipe_data_shape(const columns *inputs)
{
    size_t numbers = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++) {
        if (column_is_image(c))
            return DATA_IMAGES;
        numbers += c->kind == COLUMN_NUMBER ? c->width : 0;
    }
    return numbers > 200 ? DATA_WIDE : DATA_TABLE;
}

bool recipes_are_for_surrogates(const settings *given)
{
    return given->preset == PRESET_SURROGATE ||
           (settings_follow_recipes(given) && given->optimiser == OPTIMISER_BFGS);
}

/* A preset is a recipe of the user's choosing. */
bool recipe_suits(const recipe *r, const settings *given, const columns *inputs, size_t rows)
{
    if (recipes_are_for_surrogates(given) != (r->family != FAMILY_GENERAL))
        return false;
    if (r->family != FAMILY_GENERAL)
        return !settings_has(given, "optimizer") ||
               (given->optimiser == OPTIMISER_BFGS) == (r->family == FAMILY_BFGS);
    bool suits_task =
        r->task == FOR_ANY_TASK || (r->task == FOR_REGRESSION) == (given->task == TASK_REGRESSION);
    return settings_follow_recipes(given) && suits_task &&
           (r->shapes & recipe_data_shape(inputs)) &&
           (!r->most_values || inputs->width <= r->most_values) &&
           (!r->is_for_mixing || given->preset == PRESET_BEST) &&
           (!r->most_rows || rows <= r->most_rows);
}
