/* Reading what people type. Nothing here depends on the locale. */
#ifndef CLU_TEXT_H
#define CLU_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a string. */
struct clu_text {
    const char *at;
    size_t length;
};

/* The arguments for "%.*s". */
#define CLU_SHOW(text) (int)(text).length, (text).at

/* Without the blanks at its ends. NULL gives empty text. */
struct clu_text clu_text_of(const char *string);
struct clu_text clu_text_of_variable(const char *name);
struct clu_text clu_text_trim(struct clu_text text);

/* A string from malloc, or NULL. */
char *clu_text_copy(struct clu_text text);

/* These ignore the case of ASCII letters, as does clu_text_take. */
bool clu_text_is(struct clu_text text, const char *word);
bool clu_text_ends_with(struct clu_text text, const char *suffix);
bool clu_text_contains(struct clu_text text, struct clu_text part);

/* Each takes something off the front, or returns false and leaves the text as it was. */
bool clu_text_take(struct clu_text *text, const char *prefix);
bool clu_text_take_digit(struct clu_text *text, unsigned *digit);
bool clu_text_take_number(struct clu_text *text, size_t *number); /* false on overflow too */

/* Takes off the next item of a list and its separator, and returns the item trimmed. */
struct clu_text clu_text_take_item(struct clu_text *list, char separator);

/* Whether a list with spaces between its words has this one. NULL has none. */
bool clu_text_has_word(const char *words, const char *word);

/* Whether the whole text, blanks aside, is one number. */
bool clu_text_is_number(struct clu_text text, size_t *number);

#endif
