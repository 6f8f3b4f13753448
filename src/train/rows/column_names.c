/* What a column's name hints at. */
#include "train/rows/column_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* A word is letters, and in camelCase a capital begins another. `*name` moves to its start. */
static size_t next_word(const char **name)
{
    while (**name && !isalpha((unsigned char)**name))
        ++*name;
    const unsigned char *word = (const unsigned char *)*name;
    size_t length = 0;
    while (isalpha(word[length]) && !(length && islower(word[length - 1]) && isupper(word[length])))
        length++;
    return length;
}

/* `list` has a space after each word. */
static bool is_listed(const char *list, const char *word, size_t length)
{
    for (; *list; list += strcspn(list, " ") + 1)
        if (strcspn(list, " ") == length && strncasecmp(list, word, length) == 0)
            return true;
    return false;
}

/* The same, where `id` may be joined on, as in `patientid`. */
static bool is_listed_noun(const char *list, const char *word, size_t length)
{
    return is_listed(list, word, length) ||
           (length > 2 && strncasecmp(word + length - 2, "id", 2) == 0 &&
            is_listed(list, word, length - 2));
}

static bool has_word(const char *name, const char *list)
{
    for (size_t length; (length = next_word(&name)); name += length)
        if (is_listed_noun(list, name, length))
            return true;
    return false;
}

bool name_suggests_position(const char *name)
{
    return name_suggests_time(name) ||
           has_word(name, "x y z step timestep tick iter iteration cycle frame age depth height "
                          "level position distance wavelength frequency channel ");
}

bool name_suggests_time(const char *name)
{
    return name_suggests_date(name) ||
           has_word(name, "t ts time stamp epoch unix unixtime utc second seconds minute minutes "
                          "hour hours day days week month year years ");
}

bool name_suggests_date(const char *name)
{
    return has_word(name, "date datetime timestamp ");
}

bool name_suggests_subject(const char *name)
{
    size_t length = next_word(&name);
    if (!is_listed_noun("patient subject subj participant person individual respondent volunteer "
                        "speaker donor animal mouse rat mrn pid ",
                        name, length))
        return false;
    for (name += length; (length = next_word(&name)); name += length)
        if (!is_listed("id no nr nbr num number code key name ", name, length))
            return false;
    return true;
}

bool name_suggests_category(const char *name)
{
    return has_word(name, "store shop site station branch plant market location region area "
                          "district city county state country zip product item sku brand category "
                          "class type kind department ");
}
