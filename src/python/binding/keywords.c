/* Which options are keywords, and how messages name them. */
#include "python/binding/keywords.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "store/json.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Options that Python spells otherwise. If one ends in a value, it stands for just that. */
static const struct {
    const char *option, *spelling;
} RENAMED[] = {{"try", "tries"},
               {"task regression", "ffnn.Regressor"},
               {"task classification", "ffnn.Classifier"},
               {"task multilabel", "ffnn.Classifier"},
               {"fresh", "fit"}};

typedef struct {
    char text[64];
} keyword;

static keyword keyword_of(const char *name)
{
    keyword k;
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
        name = strcmp(name, RENAMED[i].option) == 0 ? RENAMED[i].spelling : name;
    snprintf(k.text, sizeof k.text, "%s", name);
    for (char *dash = strchr(k.text, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return k;
}

/* The others are about files or the run folder, or follow from the estimator and its arguments. */
static bool is_keyword(const option_group *g, const option *o)
{
    static const char *const others[] = {"task",     "target", "transpose", "row-dims", "delimiter",
                                         "encoding", "header", "no-header", "dry-run",  "quiet"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(o->name, others[i]) == 0)
            return false;
    return strcmp(o->name, "init-from") == 0 || (!o->names_files && strcmp(g->title, "Run") != 0);
}

static status tell_keywords(void *context)
{
    const call *c = context;
    json_t *all = json_object();
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            char *help = is_keyword(g, o) ? keywords_reword(o->help) : NULL;
            if (help)
                json_object_set_new(all, keyword_of(o->name).text,
                                    json_pack("{s:s, s:s, s:s}", "option", o->name, "group",
                                              g->title, "help", help));
            free(help);
        }
    pool memory = {0};
    const char *text = NULL;
    status s = json_to_text(all, JSON_FOR_PEOPLE, &memory, &text);
    if (s == STATUS_OK)
        c->hear(SAID_RESULT, text, strlen(text), 0);
    pool_free(&memory);
    return s;
}

status ffnn_python_keywords(call *c)
{
    return call_run(c, tell_keywords, c);
}

status keywords_read(settings *s, const char *json)
{
    json_error_t error;
    json_t *object = json_loads(json, 0, &error);
    status result =
        object ? settings_suggest_json(s, object) : REFUSE("a keyword's value: %s", error.text);
    json_decref(object);
    return result;
}

/* What is in quotes, or else a word without the punctuation that follows it. */
static span first_word(const char *text)
{
    const char *closing = *text == '\'' ? strchr(text + 1, '\'') : NULL;
    if (closing)
        return (span){text, (size_t)(closing + 1 - text)};
    span word = {text, strcspn(text, " \n")};
    while (word.length > 1 && strchr(".,;:)", text[word.length - 1]))
        word.length--;
    return word;
}

/* Whether a word is the option's value, and not the rest of the sentence. */
static bool is_value(const option_group *g, const option *o, const char *word)
{
    if (o->type == OPTION_FLAG || !*word || strncmp(word, "--", 2) == 0)
        return false;
    if (o->type == OPTION_LIST || o->type == OPTION_TEXT)
        return word[strspn(word, LETTERS)] || strcmp(word, "inf") == 0;
    settings scratch = {0}; /* such a field owns nothing */
    return isdigit((unsigned char)*word) ||
           option_parse(o, word, option_field(g, o, &scratch)) == STATUS_OK;
}

/* Writes the option that follows two dashes, with any value, and returns where those end. */
static const char *reword_option(const char *text, FILE *out)
{
    char name[32], word[OPTION_TEXT_SIZE], both[sizeof name + sizeof word];
    snprintf(name, sizeof name, "%.*s", (int)strspn(text, LETTERS "-"), text);
    const option_group *g = NULL;
    const option *o = NULL;
    if (option_find(settings_groups, name, &g, &o)) {
        fputs("--", out);
        return text;
    }
    text += strlen(name);
    span next = first_word(*text == ' ' ? text + 1 : "");
    snprintf(word, sizeof word, "%.*s", (int)next.length, next.start);
    if (!is_value(g, o, word)) {
        fputs(keyword_of(name).text, out);
        return text;
    }
    snprintf(both, sizeof both, "%s %s", name, word);
    const char *quote = *word == '\'' || number_parse(word, &(double){0}) ? "" : "'";
    if (strcmp(name, "task") == 0)
        fputs(keyword_of(both).text, out);
    else if (o->type == OPTION_SWITCH)
        fprintf(out, "%s=%s", keyword_of(name).text, strcmp(word, "on") == 0 ? "True" : "False");
    else
        fprintf(out, "%s=%s%s%s", keyword_of(name).text, quote, word, quote);
    return text + 1 + strlen(word);
}

char *keywords_reword(const char *text)
{
    char *reworded = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&reworded, &size);
    if (!out)
        return NULL;
    for (const char *at = text; *at;)
        if (strncmp(at, "--", 2) == 0 && (at == text || strchr(" (\n", at[-1])))
            at = reword_option(at + 2, out);
        else
            fputc(*at++, out);
    fclose(out);
    return reworded;
}
