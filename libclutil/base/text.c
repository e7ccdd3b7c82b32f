#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

static void advance(struct clu_text *text, size_t length)
{
    text->at += length;
    text->length -= length;
}

struct clu_text clu_text_trim(struct clu_text text)
{
    while (text.length > 0 && is_blank(text.at[0]))
        advance(&text, 1);
    while (text.length > 0 && is_blank(text.at[text.length - 1]))
        text.length--;
    return text;
}

struct clu_text clu_text_of(const char *string)
{
    if (!string)
        return (struct clu_text){"", 0};
    return clu_text_trim((struct clu_text){string, strlen(string)});
}

struct clu_text clu_text_of_variable(const char *name)
{
    /* Variables name files to write and binaries to load: a setuid program must not heed them. */
    return clu_text_of(secure_getenv(name));
}

char *clu_text_copy(struct clu_text text)
{
    return strndup(text.at, text.length);
}

bool clu_text_is(struct clu_text text, const char *word)
{
    return clu_text_take(&text, word) && text.length == 0;
}

bool clu_text_ends_with(struct clu_text text, const char *suffix)
{
    const size_t length = strlen(suffix);
    return length <= text.length && same_letters(text.at + text.length - length, suffix, length);
}

bool clu_text_contains(struct clu_text text, struct clu_text part)
{
    for (size_t i = 0; i + part.length <= text.length; i++)
        if (same_letters(text.at + i, part.at, part.length))
            return true;
    return false;
}

bool clu_text_take(struct clu_text *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (length > text->length || !same_letters(text->at, prefix, length))
        return false;
    advance(text, length);
    return true;
}

bool clu_text_take_digit(struct clu_text *text, unsigned *digit)
{
    if (text->length == 0 || text->at[0] < '0' || text->at[0] > '9')
        return false;
    *digit = (unsigned)(text->at[0] - '0');
    advance(text, 1);
    return true;
}

bool clu_text_take_number(struct clu_text *text, size_t *number)
{
    struct clu_text rest = *text;
    size_t value = 0;
    for (unsigned digit; clu_text_take_digit(&rest, &digit); value = value * 10 + digit)
        if (value > (SIZE_MAX - digit) / 10)
            return false;
    if (rest.length == text->length)
        return false;
    *text = rest;
    *number = value;
    return true;
}

struct clu_text clu_text_take_item(struct clu_text *list, char separator)
{
    const char *const end = memchr(list->at, separator, list->length);
    const struct clu_text item = {list->at, end ? (size_t)(end - list->at) : list->length};
    advance(list, end ? item.length + 1 : item.length);
    return clu_text_trim(item);
}

bool clu_text_has_word(const char *words, const char *word)
{
    for (struct clu_text list = clu_text_of(words); list.length > 0;)
        if (clu_text_is(clu_text_take_item(&list, ' '), word))
            return true;
    return false;
}

bool clu_text_is_number(struct clu_text text, size_t *number)
{
    text = clu_text_trim(text);
    return clu_text_take_number(&text, number) && text.length == 0;
}
