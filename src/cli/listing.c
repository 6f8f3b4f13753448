/* Users' names, and lists of them, in a summary. */
#include "cli/listing.h"

#include <string.h>

#include "base/sizes.h"

enum { MOST_COLUMNS = 170 /* about three lines, with the label and the indents */ };

shown_name name_shown(const char *name, size_t most)
{
    /* Past the first, only a character is finished. The second leaves room for \u0000 and "...". */
    enum { FULL_BYTES = 1000, MOST_BYTES = 1010 };
    shown_name shown;
    size_t length = 0;
    for (; *name; name++) {
        bool is_full = wrap_measure((span){shown.text, length}) >= most || length > FULL_BYTES;
        if (length > MOST_BYTES || (is_full && (*name & 0xc0) != 0x80))
            break;
        if ((unsigned char)*name < ' ')
            length += (size_t)sprintf(shown.text + length, "\\u%04x", (unsigned)*name);
        else
            shown.text[length++] = *name;
    }
    snprintf(shown.text + length, sizeof shown.text - length, "%s", *name ? "..." : "");
    return shown;
}

void name_print(FILE *out, const char *name, size_t most, size_t width)
{
    shown_name shown = name_shown(name, most);
    size_t used = size_min(wrap_measure(span_of(shown.text)), width);
    fprintf(out, "%s%*s", shown.text, (int)(width - used), "");
}

bool names_are_numbered_alike(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    size_t stem = strcspn(a, digits);
    return a[stem] && stem == strcspn(b, digits) && b[stem] && strncmp(a, b, stem) == 0 &&
           strcmp(a + stem + strspn(a + stem, digits), b + stem + strspn(b + stem, digits)) == 0;
}

void listing_add(listing *l, const char *name, const char *detail)
{
    if (!l->hidden)
        l->columns += strlen(name) + strlen(detail) + strlen(", ");
    if (l->shown && l->columns > MOST_COLUMNS) {
        l->hidden++;
        return;
    }
    if (l->shown++)
        fputs(", ", l->out);
    else if (l->label)
        fprintf(l->out, "%*s%s: ", LABEL_WIDTH, "", l->label);
    fprintf(l->out, "%s%s", name_shown(name, MOST_COLUMNS).text, detail);
}

void listing_end(const listing *l)
{
    if (l->hidden)
        fprintf(l->out, " and %zu more", l->hidden);
    if (l->shown && l->label)
        fputc('\n', l->out);
}
