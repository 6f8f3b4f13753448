/* The table of training options. docs/options.md says more about each. */
#include "train/settings/settings.h"

#include "train/settings/values.h"

const char *const preset_names[] = {"default", "surrogate", "plain", "best", NULL};
const char *const optimiser_names[] = {"sgd", "adamw", "muon", "bfgs", NULL};
const char *const schedule_names[] = {"constant", "cosine", "linear", "plateau", NULL};
const char *const split_names[] = {"random", "content", "group", "last", NULL};
const char *const precision_names[] = {"auto", "fp32", "bf16", NULL};

#define AT(field) offsetof(settings, field)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define CUSTOM(kind) .parse = kind##_parse, .format = kind##_format
#define MAY_CHANGE .may_change = true
#define FILES .names_files = true
#define PER_RANK .is_per_rank = true
#define TRIED .may_be_tried = true
#define LARGE 1e15

// clang-format off
static const option data_group[] = {
    {"data", "FILE,..", "The same as DATA, for use in a --config file.",
     .type = OPTION_LIST, AT(data), FILES},
    {"task", NULL, "What to predict. By default it is inferred from the target, and printed.",
     .type = OPTION_CHOICE, AT(task), .choices = task_names},
    {"preset", NULL, "Defaults for the other options: for ordinary tables and images; for smooth, "
     "noise-free simulation data; the textbook algorithm with nothing added; or the best model, "
     "from several recipes on folds.",
     .type = OPTION_CHOICE, AT(preset), .choices = preset_names, TRIED},
    {0}};

static const option trial_group[] = {
    {"trials", NULL, "Choose the unset options by short runs of a few recipes. By default on, "
     "except with --preset plain or --init-from.",
     .type = OPTION_SWITCH, AT(trials), .is_capped = true},
    {"try", "'OPTIONS'", "A candidate of your own, in place of the recipes. Repeat it for each: "
     "--try '--lr 0.001' --try '--lr 0.003 --hidden 64,64'.",
     .type = OPTION_LIST, AT(tries), .is_uncut = true},
    {0}};

static const option network_group[] = {
    {"hidden", "N,..|none", "The width of each hidden layer.",
     .type = OPTION_CUSTOM, AT(hidden), CUSTOM(hidden), TRIED},
    {"activation", NULL, "The hidden layers' activation.",
     .type = OPTION_CHOICE, AT(activation), .choices = activation_names,
     .offered = HIDDEN_ACTIVATIONS, TRIED},
    {"output-activation", "[NAME=]KIND,..", "Bounds a regression's outputs, or those named: "
     "identity, sigmoid, tanh or softplus.",
     .type = OPTION_LIST, AT(output_activation)},
    {"layer-norm", NULL, "Normalise each hidden layer before its activation.",
     .type = OPTION_FLAG, AT(layer_norm), TRIED},
    {"dropout", "P", "The chance of dropping each hidden unit in training.",
     .type = OPTION_REAL, AT(dropout), 0, 0.99, MAY_CHANGE, TRIED},
    {0}};

static const option loss_group[] = {
    {"loss", "NAME", "cross-entropy, mse, mae, huber, gaussian, poisson or quantile:Q.",
     .type = OPTION_CUSTOM, AT(loss), CUSTOM(loss), TRIED},
    {"label-smoothing", "E", "The share of each label that is spread over all classes.",
     .type = OPTION_REAL, AT(label_smoothing), 0, 1, MAY_CHANGE, TRIED},
    {"class-weight", NULL, "With balanced, every class counts the same in the loss.",
     .type = OPTION_CHOICE, AT(class_weight), CHOICES("none", "balanced"), TRIED},
    {"target-weights", "NAME=W,..", "What each of several targets counts for in the loss; 1 unless "
     "named. NAME may be a glob.",
     .type = OPTION_LIST, AT(target_weights)},
    {"partial-targets", NULL, "Whether a row that lacks some targets still trains the others.",
     .type = OPTION_SWITCH, AT(partial_targets)},
    {0}};

static const option update_group[] = {
    {"optimizer", NULL, "Muon updates the hidden layers' matrices, and leaves the rest to AdamW. "
     "BFGS takes all the rows in each step, and suits small networks on smooth data.",
     .type = OPTION_CHOICE, AT(optimiser), .choices = optimiser_names, TRIED},
    {"lr", "RATE", "The learning rate, at its peak.",
     .type = OPTION_REAL, AT(lr), 0, 1e38, MAY_CHANGE, TRIED},
    {"momentum", "M", "The momentum of SGD and Muon.",
     .type = OPTION_REAL, AT(momentum), 0, 0.9999, MAY_CHANGE, TRIED},
    {"nesterov", NULL, "Use Nesterov's momentum with SGD.",
     .type = OPTION_FLAG, AT(nesterov), MAY_CHANGE, TRIED},
    {"betas", "B1,B2", "AdamW's decay rates.",
     .type = OPTION_CUSTOM, AT(betas), CUSTOM(betas), MAY_CHANGE, TRIED},
    {"weight-decay", "D", "Decoupled for AdamW and Muon; added to the gradient for SGD and BFGS.",
     .type = OPTION_REAL, AT(weight_decay), 0, 1e6, MAY_CHANGE, TRIED},
    {"relative-decay", "R", "For BFGS: more weight decay, of R times the loss as that falls.",
     .type = OPTION_REAL, AT(relative_decay), 0, 1e6, MAY_CHANGE, TRIED},
    {"sparsity", "S", "After each update, move the first layer's weights towards 0 by S times the "
     "rate, which silences inputs that carry only noise.",
     .type = OPTION_REAL, AT(sparsity), 0, 1e6, MAY_CHANGE, TRIED},
    {"average", "FRACTION", "The model is the weights' average over about this last share of the "
     "steps so far; 0 for the weights themselves.",
     .type = OPTION_REAL, AT(average), 0, 1, TRIED},
    {"clip-norm", "NORM", "Scale the whole gradient down to this length; 0 for never.",
     .type = OPTION_REAL, AT(clip_norm), 0, 1e38, MAY_CHANGE, TRIED},
    {"schedule", NULL, "How the rate falls after the warm-up.",
     .type = OPTION_CHOICE, AT(schedule), .choices = schedule_names, MAY_CHANGE, TRIED},
    {"warmup", "FRACTION", "The share of all steps over which the rate rises.",
     .type = OPTION_REAL, AT(warmup), 0, 1, MAY_CHANGE, TRIED},
    {0}};

static const option length_group[] = {
    {"epochs", "N", "Passes over the training rows.",
     .type = OPTION_COUNT, AT(epochs), 1, 1e9, MAY_CHANGE, TRIED},
    {"batch-size", "N|all", "Rows in a step, over all ranks together.",
     .type = OPTION_CUSTOM, AT(batch_size), CUSTOM(batch), .is_capped = true, .may_be_number = true, TRIED},
    {"patience", "EPOCHS", "Stop after this long with no improvement; 0 for never.",
     .type = OPTION_COUNT, AT(patience), 0, 1e9, MAY_CHANGE, TRIED},
    {"seed", "N", "Decides the first weights, the batches and dropout.",
     .type = OPTION_COUNT, AT(seed), 0, LARGE, TRIED},
    {"shuffle-block", "STEPS", "Shuffle blocks of this many steps' rows, then the rows within a "
     "window of blocks; 0 for all rows at once. By default only a large table has blocks.",
     .type = OPTION_COUNT, AT(shuffle_block), 0, LARGE},
    {"shuffle-window", "BLOCKS", "The blocks in such a window.",
     .type = OPTION_COUNT, AT(shuffle_window), 2, 1e9},
    {0}};

static const option feature_group[] = {
    {"scale", NULL, "Scale inputs by median and quartiles, by mean and deviation, or leave inputs "
     "and targets as they are.",
     .type = OPTION_CHOICE, AT(scale), CHOICES("robust", "standard", "none"), TRIED},
    {"soft-clip", NULL, "Squeeze scaled inputs smoothly into -3 to 3, so that outliers do no harm.",
     .type = OPTION_SWITCH, AT(soft_clip), TRIED},
    {"bins", "N", "Also encode each number as N piecewise-linear bins; 0 for none.",
     .type = OPTION_COUNT, AT(bins), 0, MOST_BINS, TRIED},
    {"transform", "NAME=log|asinh[:SCALE],..", "For inputs or targets that span decades. "
     "Predictions come back in the original units.",
     .type = OPTION_LIST, AT(transform)},
    {0}};

static const option validation_group[] = {
    {"validation", "FRACTION", "The share of rows held out to choose the best model.",
     .type = OPTION_REAL, AT(validation), 0, 0.99},
    {"validation-data", "FILE...", "Validate on these files instead.",
     .type = OPTION_LIST, AT(validation_data), FILES, .takes_many = true},
    {"folds", "K", "Train K networks, each validated on its own part of the rows. The model is "
     "their average.",
     .type = OPTION_COUNT, AT(folds), 2, MOST_FOLDS},
    {"split", "random|content|group:NAME|last[:NAME]", "Which rows are held out: by row number; so "
     "that copies stay together; whole groups; or the latest, which are then learnt too. By "
     "default it is chosen from the data, and printed.",
     .type = OPTION_CUSTOM, AT(split), CUSTOM(split)},
    {"split-seed", "N", "Decides which rows are held out. --seed leaves that alone.",
     .type = OPTION_COUNT, AT(split_seed), 0, LARGE},
    {"refit", NULL, "Whether the best model goes on to learn from the rows that --validation held "
     "out. By default on with --split last, and for a small table under --preset surrogate.",
     .type = OPTION_SWITCH, AT(refit)},
    {"validate-every", "STEPS", "By default, or with 0, after each epoch; with BFGS, ever less often.",
     .type = OPTION_COUNT, AT(validate_every), 0, LARGE, MAY_CHANGE},
    {"monitor", "METRIC", "What makes a model the best: loss (the default), accuracy, "
     "balanced_accuracy, f1_macro, log_loss, auc, average_precision, rmse, mae, r2, "
     "max_error, nrmse or, with --loss gaussian, nll.",
     .type = OPTION_CHOICE, AT(monitor), .choices = metric_names},
    {"test-data", "FILE...", "Scored once, at the end. On a resume, none drops them.",
     .type = OPTION_LIST, AT(test_data), FILES, .takes_many = true, MAY_CHANGE},
    {0}};

static const option machine_group[] = {
    {"threads", "N", "Threads per rank. By default, the rank's share of the cores it may use.",
     .type = OPTION_COUNT, AT(threads), 1, 1024, PER_RANK},
    {"memory", "SIZE", "The most that a rank may use, such as 8G. By default, its share of what "
     "the node or job allows. Rows that do not fit are streamed from the run folder.",
     .type = OPTION_CUSTOM, AT(memory), CUSTOM(bytes)},
    {"precision", NULL, "bf16 rounds the products' operands, and keeps weights and sums in fp32. "
     "auto uses it for classification where the CPU has it.",
     .type = OPTION_CHOICE, AT(precision), .choices = precision_names},
    {"isa", NULL, "The instruction set.",
     .type = OPTION_CHOICE, AT(isa), .choices = isa_names, PER_RANK},
    {"dry-run", NULL, "Print the plan and the memory per rank, and stop. It may use temporary "
     "files, and leaves none.",
     .type = OPTION_FLAG, AT(dry_run)},
    {"quiet", NULL, "Print only warnings and errors.",
     .type = OPTION_FLAG, AT(quiet), PER_RANK},
    {"progress", NULL, "Draw the progress bar even under mpirun, which hides the terminal.",
     .type = OPTION_FLAG, AT(progress), PER_RANK},
    {0}};

static const option run_group[] = {
    {"config", "FILE", "Read options from a JSON object. The command line wins.",
     .type = OPTION_TEXT, AT(config)},
    {"out", "DIR", "The run folder (default: ffnn-run). The same command again resumes in it.",
     .type = OPTION_TEXT, AT(out), .letter = 'o'},
    {"resume", "CHECKPOINT", "Continue with the stored settings and data, and any changes given.",
     .type = OPTION_TEXT, AT(resume)},
    {"init-from", "MODEL", "Start a new run from a model's weights, scaling and labels.",
     .type = OPTION_TEXT, AT(init_from), FILES},
    {"fresh", NULL, "Move the folder's old run aside and start again.",
     .type = OPTION_FLAG, AT(fresh)},
    {"checkpoint-every", "60s|500", "A time, or a number of steps. By default every minute, or "
     "less often if that would cost over 1% of the run.",
     .type = OPTION_CUSTOM, AT(checkpoint_every), CUSTOM(interval)},
    {"time-limit", "TIME", "Pause in good time before 90s, 30m, 2h or HH:MM:SS have passed. "
     "By default, before the Slurm job ends.",
     .type = OPTION_CUSTOM, AT(time_limit), CUSTOM(duration)},
    {"stop-after", "STEP", "Pause once this many updates are done.",
     .type = OPTION_COUNT, AT(stop_after), 0, LARGE},
    {0}};

const option_group settings_groups[] = {
    {"Data and task", data_group,          .is_stored = true},
    {"Columns",       data_column_options, .is_stored = true, .offset = AT(reading)},
    {"Reading",       data_format_options, .is_stored = true, .offset = AT(reading)},
    {"Trials",        trial_group,         .is_stored = true},
    {"Network",       network_group,       .is_stored = true},
    {"Loss",          loss_group,          .is_stored = true},
    {"Update",        update_group,        .is_stored = true},
    {"Length",        length_group,        .is_stored = true},
    {"Features",      feature_group,       .is_stored = true},
    {"Validation",    validation_group,    .is_stored = true},
    {"Machine",       machine_group,       .is_stored = false},
    {"Run",           run_group,           .is_stored = false},
    {0}};
// clang-format on

status settings_copy(settings *to, const settings *from)
{
    *to = *from;
    to->chosen = (names){0};
    TRY(options_detach(settings_groups, to, from));
    return names_add_all(&to->chosen, &from->chosen);
}

void settings_free(settings *s)
{
    options_free(settings_groups, s);
    names_free(&s->chosen);
}
