/* Settings to and from JSON: --config, settings.json and the copy in a checkpoint. */
#include "train/settings/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "store/json.h"

status settings_suggest(settings *s, const char *name, const char *format, ...)
{
    const option_group *group = NULL;
    const option *o = NULL;
    if (settings_has(s, name))
        return STATUS_OK;
    TRY(option_find(settings_groups, name, &group, &o));
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    TRY(option_parse(o, text, option_field(group, o, s)));
    return names_add(&s->chosen, name);
}

status settings_forget(settings *s, const char *name)
{
    const option_group *group = NULL;
    const option *o = NULL;
    TRY(option_find(settings_groups, name, &group, &o));
    option_clear(o, option_field(group, o, s));
    names others = {0};
    status result = STATUS_OK;
    for (size_t i = 0; !result && i < s->chosen.count; i++)
        if (strcmp(s->chosen.items[i], name) != 0)
            result = names_add(&others, s->chosen.items[i]);
    names_free(&s->chosen);
    s->chosen = others;
    return result;
}

status settings_override(settings *s, const char *name, const char *text)
{
    TRY(settings_forget(s, name));
    return settings_suggest(s, name, "%s", text);
}

/* A string, number or truth value as it would be typed. `number` holds the text if need be. */
static const char *scalar_text(const json_t *value, number_text *number)
{
    if (json_is_number(value)) {
        *number = number_describe(json_number_value(value));
        return number->text;
    }
    return json_is_boolean(value) ? (json_is_true(value) ? "on" : "off") : json_string_value(value);
}

/* A list takes an array's items as they are. Other options take them joined by commas. */
static status read_array(const option *o, const json_t *array, void *field)
{
    char joined[OPTION_TEXT_SIZE] = "none";
    for (size_t i = 0, at = 0; i < json_array_size(array); i++) {
        number_text number;
        const char *item = scalar_text(json_array_get(array, i), &number);
        if (!item)
            return REFUSE("\"%s\" may hold only strings and numbers", o->name);
        if (o->type == OPTION_LIST)
            TRY(names_add(field, item));
        else if (at < sizeof joined)
            at += (size_t)snprintf(joined + at, sizeof joined - at, "%s%s", i ? "," : "", item);
    }
    return o->type == OPTION_LIST ? STATUS_OK : option_parse(o, joined, field);
}

static status suggest_member(settings *s, const char *key, const json_t *value, names *seen)
{
    char name[64];
    snprintf(name, sizeof name, "%s", key + strspn(key, "-"));
    for (char *c = strchr(name, '_'); c; c = strchr(c, '_'))
        *c = '-';
    if (strcmp(name, "format") == 0 || strcmp(name, "format-version") == 0)
        return STATUS_OK;
    const option_group *group = NULL;
    const option *o = NULL;
    TRY(option_find(settings_groups, name, &group, &o));
    if (names_find(seen, name) != NAME_ABSENT)
        return REFUSE("\"%s\" is given twice", name);
    TRY(names_add(seen, name));
    if (settings_has(s, name) || json_is_null(value))
        return STATUS_OK;
    number_text number;
    const char *text = scalar_text(value, &number);
    if (json_is_object(value))
        return REFUSE("\"%s\" cannot be an object", key);
    void *field = option_field(group, o, s);
    TRY(text ? option_parse(o, text, field) : read_array(o, value, field));
    return names_add(&s->chosen, name);
}

status settings_suggest_json(settings *s, json_t *object)
{
    if (!json_is_object(object))
        return REFUSE("it must hold a JSON object, such as {\"epochs\": 20}");
    names seen = {0};
    status result = STATUS_OK;
    for (void *i = json_object_iter(object); i && !result; i = json_object_iter_next(object, i))
        result = suggest_member(s, json_object_iter_key(i), json_object_iter_value(i), &seen);
    names_free(&seen);
    return result;
}

json_t *settings_value_to_json(const option *o, const void *field)
{
    char text[OPTION_TEXT_SIZE];
    switch (o->type) {
    case OPTION_FLAG:
    case OPTION_SWITCH:
        return json_boolean(*(const bool *)field);
    case OPTION_COUNT:
        return json_integer((json_int_t) * (const size_t *)field);
    case OPTION_REAL:
        return json_real(*(const double *)field);
    case OPTION_CHOICE:
        return json_string(o->choices[*(const int *)field]);
    case OPTION_TEXT:
        return json_string(*(char *const *)field);
    case OPTION_LIST:
        return json_from_names(field);
    case OPTION_CUSTOM:
        break;
    }
    o->format(field, text);
    double number = 0;
    return o->may_be_number && number_parse(text, &number) ? json_integer((json_int_t)number)
                                                           : json_string(text);
}

json_t *settings_to_json(const settings *s)
{
    json_t *object = json_object();
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name && g->is_stored; o++)
            if (settings_has(s, o->name) &&
                json_object_set_new(object, o->name,
                                    settings_value_to_json(o, option_field(g, o, s)))) {
                json_decref(object);
                return NULL;
            }
    return object;
}

uint64_t settings_hash_option(const settings *s, const option_group *g, const option *o,
                              uint64_t hash)
{
    json_t *value =
        settings_has(s, o->name) ? settings_value_to_json(o, option_field(g, o, s)) : NULL;
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    hash = hash_text(hash, text ? text : "");
    free(text);
    json_decref(value);
    return hash;
}
