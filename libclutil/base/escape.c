#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"

static bool is_character(uint32_t code)
{
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code <= 0x10ffff && !surrogate && code != 0xfffe && code != 0xffff;
}

/* The length of the character of several bytes that starts here, or 0 if none does. */
static size_t sequence_length(const unsigned char *at)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return 0;
    const size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t code = at[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fu);
    }
    return code >= smallest[length] && is_character(code) ? length : 0;
}

static void write_control(FILE *file, unsigned char c, enum clu_dialect dialect)
{
    if (dialect == CLU_DIALECT_JSON)
        fprintf(file, "\\u%04x", c);
    else if (dialect == CLU_DIALECT_DOT && c == '\n')
        fputs("\\n", file);
    else if (dialect == CLU_DIALECT_XML && (c == '\t' || c == '\n' || c == '\r'))
        fprintf(file, "&#%d;", c);
    else
        fprintf(file, "\xe2\x90%c", 0x80 + c);
}

/* NULL if the character stands for itself. */
static const char *spelling(unsigned char c, enum clu_dialect dialect)
{
    const bool xml = dialect == CLU_DIALECT_XML;
    switch (c) {
    case '"':
        return xml ? "&quot;" : "\\\"";
    case '\\':
        return xml ? NULL : "\\\\";
    case '&': /* Graphviz reads entities too */
        return dialect == CLU_DIALECT_JSON ? NULL : "&amp;";
    case '<':
        return xml ? "&lt;" : NULL;
    case '>':
        return xml ? "&gt;" : NULL;
    case '\'':
        return xml ? "&apos;" : NULL;
    default:
        return c < 0x80 ? NULL : REPLACEMENT;
    }
}

void clu_write_escaped(FILE *file, const char *text, enum clu_dialect dialect)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = sequence_length(at);
        const char *const spelled = spelling(*at, dialect);
        if (length > 0)
            fwrite(at, 1, length, file);
        else if (*at < ' ')
            write_control(file, *at, dialect);
        else if (spelled)
            fputs(spelled, file);
        else
            fputc(*at, file);
        at += length > 0 ? length : 1;
    }
}
