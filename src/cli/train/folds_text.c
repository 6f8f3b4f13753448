/* A run with folds, for people. */
#include "cli/train/folds_text.h"

#include <stdio.h>

#include "cli/listing.h"
#include "store/json.h"

void folds_print_plan(const briefing *b)
{
    const roster *r = b->roster;
    printf("folds     %zu, so %zu networks", r->folds, r->count);
    if (b->ranks > 1)
        printf(", %s", b->are_side_by_side ? "each on one rank" : "in turn on all the ranks");
    putchar('\n');
    for (size_t recipe = 0; r->count > r->folds && recipe < r->recipes; recipe++) {
        const trainee *t = roster_trainee(r, recipe, 0);
        size_t epochs = (size_t)json_number_value(json_object_get(t->settings, "epochs"));
        printf("%-*s%s: hidden %s, %s, %zu epoch%s\n", LABEL_WIDTH, recipe ? "" : "recipes",
               json_string_value(t->recipe), json_text_at(t->settings, "hidden"),
               json_text_at(t->settings, "optimizer"), epochs, plural(epochs));
    }
    if (r->learns_noise)
        printf("%*snoise: learns the size of their errors, for error bars\n", LABEL_WIDTH, "");
}

void folds_print_shares(const json_t *summary)
{
    const json_t *members = json_object_get(summary, "members");
    size_t folds = (size_t)json_integer_value(json_object_get(summary, "folds"));
    const char *before = "shares: ";
    if (json_array_size(members) == folds)
        return;
    for (size_t i = 0; i < json_array_size(members); i += folds) {
        const json_t *member = json_array_get(members, i);
        double share = json_number_value(json_object_get(member, "share")) * (double)folds;
        if (share > 0) {
            printf("%s%s %.0f%%", before, json_text_at(member, "recipe"), 100 * share);
            before = ", ";
        }
    }
    putchar('\n');
}
