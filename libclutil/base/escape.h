/* Writing any string as valid text of another language. */
#ifndef CLU_ESCAPE_H
#define CLU_ESCAPE_H

#include <stdio.h>

enum clu_dialect {
    CLU_DIALECT_JSON, /* within a string */
    CLU_DIALECT_XML,  /* as content, or within an attribute */
    CLU_DIALECT_DOT,  /* within a quoted Graphviz label */
};

/* Bytes that are not UTF-8 become U+FFFD. A control character that the dialect cannot hold becomes
 * its picture, such as U+241B. Errors stay in the stream. */
void clu_write_escaped(FILE *file, const char *text, enum clu_dialect dialect);

#endif
