/* Reading the command line, --help, --version and the one error. */
#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/sizes.h"
#include "cli/terminal.h"
#include "cli/wrap.h"
#include "store/file.h"
#include "store/store.h"

enum { MOST_OPTIONS = 128, FIRST_LONG_CODE = 256, HELP_COLUMN = 26 };

static void print_option(const option *o)
{
    int at = o->letter ? printf("  -%c, --%s", o->letter, o->name) : printf("  --%s", o->name);
    if (o->value)
        at += printf(" %s", o->value);
    else if (o->type == OPTION_SWITCH)
        at += printf(" on|off");
    for (int i = 0, shown = 0; !o->value && o->choices && o->choices[i]; i++)
        if (option_offers(o, i))
            at += printf("%c%s", shown++ ? '|' : ' ', o->choices[i]);
    if (at >= HELP_COLUMN - 1) {
        putchar('\n');
        at = 0;
    }
    printf("%*s", HELP_COLUMN - at, "");
    wrap_paragraph(stdout, span_of(o->help), HELP_COLUMN);
    putchar('\n');
}

static void print_paragraphs(const char *text)
{
    while (*text) {
        span paragraph = {text, strcspn(text, "\n")};
        putchar('\n');
        wrap_paragraph(stdout, paragraph, 0);
        putchar('\n');
        text += paragraph.length + strspn(text + paragraph.length, "\n");
    }
}

static void print_help(const command *c)
{
    printf("Usage: %s %s\n", c->name, c->usage);
    print_paragraphs(c->about);
    for (const option_group *g = c->groups; g->title; g++) {
        printf("\n%s:\n", g->title);
        for (const option *o = g->options; o->name; o++)
            print_option(o);
    }
    printf("\nGeneral:\n");
    print_option(&(option){.name = "help", .letter = 'h', .help = "Show this text."});
    print_option(&(option){.name = "version", .help = "Show the version."});
    printf("\nExamples:\n%s", c->examples);
}

/* A fatal signal removes the draft that is being written. */
static void end_by_signal(int number)
{
    atomic_file_remove_tracked();
    signal(number, SIG_DFL);
    raise(number);
}

/* Runs before every program's main, so that none can leave it out. */
__attribute__((constructor)) static void start_program(void)
{
    terminal_protect();
    atomic_file_track();
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler == SIG_DFL) /* not ignored, as under nohup, nor handled already */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = end_by_signal}, NULL);
    }
}

bool command_answer_question(const command *c, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(c);
            return true;
        }
        if (strcmp(argv[i], "--version") == 0) {
            printf("%s %s\n", c->name, FFNN_VERSION);
            return true;
        }
    }
    return false;
}

/* The command's options as getopt_long wants them. */
typedef struct {
    struct option words[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS];
} getopt_tables;

static void build_tables(const command *c, getopt_tables *t)
{
    *t = (getopt_tables){.letters = ":"};
    int count = 0, letters = 1;
    for (const option_group *g = c->groups; g->title; g++)
        for (const option *o = g->options; o->name && count < MOST_OPTIONS; o++, count++) {
            bool takes_value = o->type != OPTION_FLAG;
            t->words[count] = (struct option){o->name, takes_value, NULL,
                                              o->letter ? o->letter : FIRST_LONG_CODE + count};
            if (o->letter)
                t->letters[letters++] = o->letter;
            if (o->letter && takes_value)
                t->letters[letters++] = ':';
        }
}

static const char *name_of_code(const getopt_tables *t, int code)
{
    const struct option *word = t->words;
    while (word->name && word->val != code)
        word++;
    return word->name;
}

/* Explains why getopt_long returned '?' or ':' for the argument `typed`. */
static status refuse_argument(const command *c, const getopt_tables *t, int code, const char *typed)
{
    const char *known = name_of_code(t, optopt);
    if (known)
        return REFUSE("--%s %s", known, code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return REFUSE("unknown option -%c; long options start with --, and --help lists them",
                      optopt);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
    const option_group *group = NULL;
    const option *o = NULL;
    return option_find(c->groups, name, &group, &o);
}

/* A message may repeat any argument, or make a path from the current folder. */
static status keep_arguments_whole(int argc, char **argv)
{
    char here[PATH_MAX];
    if (getcwd(here, sizeof here))
        TRY(terminal_keep_whole(here));
    for (int i = 1; i < argc; i++) {
        const char *equals = argv[i][0] == '-' ? strchr(argv[i], '=') : NULL;
        TRY(terminal_keep_whole(equals ? equals + 1 : argv[i]));
    }
    return STATUS_OK;
}

status command_parse(const command *c, int argc, char **argv, void *values, arguments *a)
{
    getopt_tables t;
    build_tables(c, &t);
    TRY(keep_arguments_whole(argc, argv));
    for (int code; (code = getopt_long(argc, argv, t.letters, t.words, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return refuse_argument(c, &t, code, argv[optind - 1]);
        const option_group *group = NULL;
        const option *o = NULL;
        TRY(option_find(c->groups, name_of_code(&t, code), &group, &o));
        if (optarg && !o->is_uncut && strncmp(optarg, "--", 2) == 0 && optarg == argv[optind - 1])
            return REFUSE("--%s needs a value before %s", o->name, optarg);
        TRY(option_parse(o, optarg ? optarg : "on", option_field(group, o, values)));
        TRY(names_add(&a->given, o->name));
        while (o->takes_many && optind < argc && *argv[optind] != '-') {
            TRY(names_add(&a->further, argv[optind++]));
            TRY(names_add(&a->takers, o->name));
        }
    }
    for (int i = optind; i < argc; i++)
        TRY(names_add(&a->operands, strcmp(argv[i], "-") == 0 ? "/dev/stdin" : argv[i]));
    return STATUS_OK;
}

void arguments_free(arguments *a)
{
    names_free(&a->operands);
    names_free(&a->further);
    names_free(&a->takers);
    names_free(&a->given);
}

int command_finish(const command *c, status s)
{
    if (fflush(stdout) && s == STATUS_OK)
        s = FAIL("cannot write the output: %s", strerror(errno));
    if (s == STATUS_FAILED || s == STATUS_BAD_INPUT)
        fprintf(stderr, "%s: error: %s\n", c->name, status_message());
    return (int)s;
}

int command_main(const command *c, int argc, char **argv, void *values,
                 status (*run)(void *values, const arguments *a))
{
    if (command_answer_question(c, argc, argv))
        return command_finish(c, STATUS_OK);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit becomes a failed write */
    if (store_start())
        return command_finish(c, STATUS_FAILED);
    omp_set_num_threads((int)cpus_default_threads());
    arguments a = {0};
    status s = command_parse(c, argc, argv, values, &a);
    if (s == STATUS_OK)
        s = run(values, &a);
    arguments_free(&a);
    options_free(c->groups, values);
    return command_finish(c, s);
}
