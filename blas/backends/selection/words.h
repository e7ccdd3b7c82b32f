/* Comparing text as people type it, in any locale. */
#ifndef CLB_WORDS_H
#define CLB_WORDS_H

/* What follows `words`, blanks skipped; or NULL if the text starts otherwise. Letter case and
 * blanks do not count. */
const char *clb_after_words(const char *text, const char *words);

/* Rewrites a list as its names in lower case, between single spaces. Any punctuation separates
 * them, and # starts a comment. */
void clb_tidy_names(char *list);

#endif
