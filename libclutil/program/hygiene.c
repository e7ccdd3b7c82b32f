#include "program/hygiene.h"

#include <string.h>

#define DIGITS "0123456789"

/* Compilers take $ and UTF-8 in names too. */
static bool is_in_word(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (unsigned char)c > 0x7f ||
           (c && strchr(DIGITS "_$@", c));
}

static bool may_be_users(const char *word)
{
    return !strchr(DIGITS "@", *word) && strncmp(word, "__", 2) != 0 &&
           strncmp(word, "cl_", 3) != 0;
}

void clu_print_hygienic(struct clu_bytes *text, const struct clu_unit *unit, const char *code)
{
    for (const char *word = code; *word;) {
        int length = 0;
        while (is_in_word(word[length]))
            length++;
        if (length > 0 && may_be_users(word))
            clu_bytes_print(text, "#undef %.*s\n", length, word);
        word += length > 0 ? length : 1;
    }
    /* The key is a hash of the source, which therefore cannot contain it. */
    for (const char *mark = NULL; (mark = strchr(code, '@')); code = mark + 1)
        clu_bytes_print(text, "%.*s" CLU_PREFIX_FORMAT, (int)(mark - code), code, unit->key.hex);
    clu_bytes_print(text, "%s", code);
}
