/* Carries reading options into a schema, and out again. */
#include "formats/text/remembered.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/text/date.h"

/* JSON holds only UTF-8, so an option with other bytes is not kept. */
static status add_item(names *items, const char *name, const char *value)
{
    char item[OPTION_TEXT_SIZE];
    snprintf(item, sizeof item, "%s=%s", name, value);
    return *value && span_valid_length(span_of(item)) == strlen(item) ? names_add(items, item)
                                                                      : STATUS_OK;
}

status text_style_write(const text_style *style, names *items)
{
    TRY(add_item(items, "delimiter", (char[]){style->delimiter, '\0'}));
    TRY(add_item(items, "decimal", (char[]){style->decimal, '\0'}));
    TRY(add_item(items, "encoding", style->encoding));
    TRY(add_item(items, "header", style->is_headerless ? "none" : ""));
    TRY(add_item(items, "samples", style->is_transposed ? "last" : ""));
    TRY(add_item(items, "unit-rows",
                 style->unit_rows ? number_describe((double)style->unit_rows).text : ""));
    TRY(add_item(items, "date-order",
                 style->date_order ? date_order_names[style->date_order] : ""));
    return add_item(items, "first-year",
                    style->first_year ? number_describe((double)style->first_year).text : "");
}

text_style text_style_read(const names *items)
{
    text_style style = {0};
    for (size_t i = 0; i < items->count; i++) {
        span value = span_of(items->items[i]);
        if (span_take(&value, "delimiter="))
            style.delimiter = *value.start;
        else if (span_take(&value, "decimal="))
            style.decimal = *value.start;
        else if (span_take(&value, "encoding="))
            snprintf(style.encoding, sizeof style.encoding, "%s", value.start);
        else if (span_take(&value, "header="))
            style.is_headerless = span_is(value, "none");
        else if (span_take(&value, "samples="))
            style.is_transposed = span_is(value, "last");
        else if (span_take(&value, "unit-rows="))
            style.unit_rows = strtoul(value.start, NULL, 10);
        else if (span_take(&value, "first-year="))
            style.first_year = strtoul(value.start, NULL, 10) % 10000;
        else if (span_take(&value, "date-order="))
            for (date_order order = 0; date_order_names[order]; order++)
                style.date_order =
                    span_is(value, date_order_names[order]) ? order : style.date_order;
    }
    return style;
}

static status add_new(names *list, const names *from)
{
    for (size_t i = 0; i < from->count; i++)
        if (names_find(list, from->items[i]) == NAME_ABSENT)
            TRY(names_add(list, from->items[i]));
    return STATUS_OK;
}

status remembered_note(schema *s, const data_options *given, const data_options *recorded)
{
    TRY(add_new(&s->missing, &given->missing));
    TRY(add_new(&s->missing, &recorded->missing));
    TRY(add_new(&s->not_missing, &given->not_missing));
    TRY(add_new(&s->not_missing, &recorded->not_missing));
    text_style style = recorded->usual;
    style.date_order = given->date_order ? given->date_order : style.date_order;
    style.first_year = given->first_year ? given->first_year : style.first_year;
    style.is_transposed = given->transpose;
    return text_style_write(&style, &s->reading);
}

status remembered_apply(const schema *s, data_options *options)
{
    options->usual = text_style_read(&s->reading);
    if (s->is_version_1)
        options->usual.first_year = POSIX_FIRST_YEAR;
    TRY(add_new(&options->missing, &s->missing));
    return add_new(&options->not_missing, &s->not_missing);
}
