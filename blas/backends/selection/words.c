#include "backends/selection/words.h"

#include <stdbool.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* tolower follows the locale, and in Turkish does not turn I into i. */
static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static const char *skip_blanks(const char *text)
{
    for (;; text += strlen(NO_BREAK_SPACE)) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) != 0)
            return text;
    }
}

const char *clb_after_words(const char *text, const char *words)
{
    for (;; text++, words++) {
        text = skip_blanks(text);
        words = skip_blanks(words);
        if (*words == '\0')
            return text;
        if (lower(*text) != lower(*words))
            return NULL;
    }
}

static bool is_in_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
}

void clb_tidy_names(char *list)
{
    char *end = list;
    bool separated = false;
    for (const char *from = list; *from != '\0' && *from != '#'; from++) {
        const char c = lower(*from);
        if (is_in_name(c)) {
            if (separated && end != list)
                *end++ = ' ';
            *end++ = c;
        }
        separated = !is_in_name(c);
    }
    *end = '\0';
}
