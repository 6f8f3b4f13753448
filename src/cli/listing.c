/* Lists in a summary. */
#include "cli/listing.h"

#include <stdbool.h>
#include <string.h>

enum { LINE_WIDTH = 100, MOST_LINES = 3 };

void listing_add(listing *l, const char *name, const char *detail)
{
    int length = (int)(strlen(name) + strlen(detail));
    bool wraps = l->shown && l->at + length + 3 > LINE_WIDTH;
    if (l->hidden || (wraps && l->lines + 1 == MOST_LINES)) {
        l->hidden++;
        return;
    }
    if (wraps) {
        l->at = fprintf(l->out, ",\n%*s", LISTING_INDENT + 2, "") - 2;
        l->lines++;
    } else {
        l->at += l->shown ? fprintf(l->out, ", ")
                          : fprintf(l->out, "%*s%s: ", LISTING_INDENT, "", l->label);
    }
    l->at += fprintf(l->out, "%s%s", name, detail);
    l->shown++;
}

void listing_end(const listing *l)
{
    if (l->hidden)
        fprintf(l->out, " and %zu more", l->hidden);
    if (l->shown)
        fputc('\n', l->out);
}
