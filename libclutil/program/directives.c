#include "program/directives.h"

#include <string.h>

static bool take(const char **cursor, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0)
        return false;
    *cursor += length;
    return true;
}

/* Blanks, block comments and spliced line ends. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\f\v");
        if (take(&at, "/*")) {
            const char *const end = strstr(at, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (!take(&at, "\\\n")) {
            return at;
        }
    }
}

/* Up to and including the closing quote; an open one ends with its line. */
static const char *skip_literal(const char *at)
{
    const char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at == quote ? at + 1 : at;
}

static const char *skip_line(const char *at)
{
    for (at = skip_blanks(at); *at && *at != '\n'; at = skip_blanks(at)) {
        if (take(&at, "//")) {
            while (*at && (*at != '\n' || at[-1] == '\\'))
                at++;
        } else {
            at = *at == '"' || *at == '\'' ? skip_literal(at) : at + 1;
        }
    }
    return *at ? at + 1 : at;
}

static bool parse_include(const char **cursor, struct clu_include *include)
{
    const char *at = skip_blanks(*cursor);
    if (!take(&at, "#") && !take(&at, "%:"))
        return false;
    at = skip_blanks(at);
    if (!take(&at, "include") && !take(&at, "import"))
        return false;
    at = skip_blanks(at);
    *include = (struct clu_include){0};
    if (*at != '"' && *at != '<')
        return true;
    const size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
    if (length > 0 && at[1 + length] == (*at == '"' ? '"' : '>')) {
        *include = (struct clu_include){at + 1, length};
        *cursor = at + length + 2;
    }
    return true;
}

bool clu_next_include(const char **cursor, struct clu_include *include)
{
    bool found = false;
    while (**cursor && !found) {
        found = parse_include(cursor, include);
        *cursor = skip_line(*cursor);
    }
    return found;
}
