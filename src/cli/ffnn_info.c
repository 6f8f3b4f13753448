/* ffnn_info: what a model takes and gives, and how it was trained. */
#include "cli/command.h"
#include "cli/info_text.h"
#include "cli/terminal.h"
#include "library/info.h"
#include "store/json.h"

typedef struct {
    bool json;
} choices;

static const option info_options[] = {
    {"json", NULL, "Print one JSON object, with every level and every value's range.",
     .type = OPTION_FLAG, offsetof(choices, json)},
    {0}};

static const command info_command = {
    .name = "ffnn_info",
    .usage = "MODEL [--json]",
    .about = "Print what a model takes and gives; how, when and on what it was trained; and its "
             "metrics. MODEL is a model file, a checkpoint or a run folder.",
    .examples = "  ffnn_info ffnn-run\n"
                "  ffnn_info model.h5 --json\n",
    .groups = (const option_group[]){{"Options", info_options, .offset = 0}, {0}},
};

static status describe(model *m, const char *path, bool as_json)
{
    TRY(model_locate(&m->memory, path, &path));
    TRY(model_load(m, path));
    json_t *info = info_describe(m);
    if (!info)
        return FAIL("out of memory");
    if (as_json) {
        json_dumpf(info, stdout, JSON_REAL_PRECISION(JSON_EXACT));
        putchar('\n');
    } else {
        terminal_wrap_output();
        info_print(info, path);
    }
    json_decref(info);
    return STATUS_OK;
}

static status run(void *values, const arguments *a)
{
    if (a->operands.count != 1)
        return REFUSE("give one model, as in 'ffnn_info ffnn-run'");
    model m = {0};
    status s = describe(&m, a->operands.items[0], ((const choices *)values)->json);
    model_free(&m);
    return s;
}

int main(int argc, char **argv)
{
    return command_main(&info_command, argc, argv, &(choices){0}, run);
}
