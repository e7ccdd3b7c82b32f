/* A file is a magic string, a version, a length, a Python dict of that length, and the data. */
#include "npy.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define FOREIGN_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<')
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { MAGIC_SIZE = sizeof MAGIC - 1, LENGTH_OFFSET = MAGIC_SIZE + 2, WORD_SIZE = 32 };

struct parser {
    const unsigned char *at, *end;
    char *cause;
};

CLUTIL_PRINTF(2, 3) static bool refuse(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->cause, NPY_CAUSE_SIZE, format, arguments);
    va_end(arguments);
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    return refuse(parser, "its header is malformed: expected %s", what);
}

static bool starts_with(const struct parser *parser, const char *text)
{
    const size_t length = strlen(text);
    return (size_t)(parser->end - parser->at) >= length && memcmp(parser->at, text, length) == 0;
}

static void skip_space(struct parser *parser)
{
    while (parser->at < parser->end && isspace(*parser->at))
        parser->at++;
}

static bool accept(struct parser *parser, const char *token)
{
    skip_space(parser);
    const bool found = starts_with(parser, token);
    if (found)
        parser->at += strlen(token);
    return found;
}

static bool parse_string(struct parser *parser, char word[static WORD_SIZE])
{
    if (!accept(parser, "'") && !accept(parser, "\""))
        return expected(parser, "a string");
    const unsigned char quote = parser->at[-1];
    for (size_t length = 0; length < WORD_SIZE && parser->at < parser->end; length++) {
        const unsigned char letter = *parser->at++;
        word[length] = (char)(letter == quote ? '\0' : isprint(letter) ? letter : '?');
        if (letter == quote)
            return true;
    }
    return expected(parser, "the end of a string");
}

static bool parse_dimension(struct parser *parser, size_t *value)
{
    skip_space(parser);
    if (parser->at == parser->end || !isdigit(*parser->at))
        return expected(parser, "a dimension of zero or more");
    for (*value = 0; parser->at < parser->end && isdigit(*parser->at); parser->at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *parser->at - '0', value))
            return refuse(parser, "a dimension of its shape is too large");
    accept(parser, "L"); /* from Python 2 */
    return true;
}

/* After an item of a tuple or a dict: sets *more, and says whether the punctuation was right. */
static bool parse_separator(struct parser *parser, const char *closer, bool *more)
{
    const bool comma = accept(parser, ",");
    *more = !accept(parser, closer);
    return comma || !*more || expected(parser, "a comma or a closing bracket");
}

static bool parse_shape(struct parser *parser, struct npy_array *array)
{
    if (!accept(parser, "("))
        return expected(parser, "a tuple for the shape");
    array->rank = 0;
    for (bool more = !accept(parser, ")"); more; array->rank++) {
        size_t dimension = 0;
        if (!parse_dimension(parser, &dimension) || !parse_separator(parser, ")", &more))
            return false;
        if (array->rank < 2)
            array->shape[array->rank] = dimension;
    }
    return array->rank == 1 || array->rank == 2 ||
           refuse(parser, "it has %zu dimensions, so it is neither a matrix nor a vector",
                  array->rank);
}

static bool parse_order(struct parser *parser, struct npy_array *array)
{
    array->fortran_order = accept(parser, "True");
    return array->fortran_order || accept(parser, "False") || expected(parser, "True or False");
}

static bool parse_dtype(struct parser *parser, struct npy_array *array)
{
    static const struct {
        const char *code;
        size_t size;
    } known[] = {{"b1", 1}, {"i1", 1}, {"i2", 2}, {"i4", 4}, {"i8", 8}, {"u1", 1}, {"u2", 2},
                 {"u4", 4}, {"u8", 8}, {"f2", 2}, {"f4", 4}, {"f8", 8}, {"c8", 8}, {"c16", 16}};
    char word[WORD_SIZE] = "";
    if (accept(parser, "["))
        return refuse(parser, "it is a structured array, not an array of numbers");
    if (!parse_string(parser, word))
        return false;

    const char *const code = *word && strchr("<>|=", *word) ? word + 1 : word;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(code, known[i].code) == 0) {
            array->dtype =
                (struct npy_dtype){(enum npy_kind)code[0], known[i].size, *word == FOREIGN_ORDER};
            return true;
        }
    if (*code == 'O')
        return refuse(parser, "it is an object array, not an array of numbers");
    return refuse(parser, "its type '%s' fits no gemm type", word);
}

static bool parse_dict(struct parser *parser, struct npy_array *array)
{
    enum { FIELDS = 3 };
    static const struct {
        const char *key;
        bool (*parse)(struct parser *parser, struct npy_array *array);
    } fields[FIELDS] = {
        {"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[FIELDS] = {false};

    if (!accept(parser, "{"))
        return expected(parser, "a dictionary");
    for (bool more = !accept(parser, "}"); more;) {
        char key[WORD_SIZE] = "";
        if (!parse_string(parser, key) || !(accept(parser, ":") || expected(parser, "a colon")))
            return false;
        size_t i = 0;
        while (i < FIELDS && strcmp(key, fields[i].key) != 0)
            i++;
        if (i == FIELDS || seen[i])
            return refuse(parser, "its header has an unknown or repeated key, '%s'", key);
        seen[i] = true;
        if (!fields[i].parse(parser, array) || !parse_separator(parser, "}", &more))
            return false;
    }
    for (size_t i = 0; i < FIELDS; i++)
        if (!seen[i])
            return refuse(parser, "its header lacks '%s'", fields[i].key);
    skip_space(parser);
    return parser->at == parser->end || expected(parser, "nothing after the dictionary");
}

/* Narrows the parser from the whole file to the dict. */
static bool parse_preamble(struct parser *parser)
{
    const unsigned char *const bytes = parser->at;
    const size_t size = (size_t)(parser->end - bytes);
    if (starts_with(parser, "PK"))
        return refuse(parser, "it is an .npz archive; unzip it, and name an .npy file from it");
    if (memcmp(bytes, MAGIC, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
        return refuse(parser, "it is not an .npy file");
    if (size < LENGTH_OFFSET + sizeof(uint32_t))
        return refuse(parser, "it is truncated inside its header");

    const unsigned major = bytes[MAGIC_SIZE], minor = bytes[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0)
        return refuse(parser, "its format is version %u.%u, not 1.0, 2.0 or 3.0", major, minor);
    const size_t start = LENGTH_OFFSET + (major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = 0;
    for (size_t i = start; i > LENGTH_OFFSET; i--)
        length = length << 8 | bytes[i - 1];
    if (length > NPY_HEADER_LIMIT)
        return refuse(parser, "its header is oversized: %zu bytes, where the limit is %d", length,
                      NPY_HEADER_LIMIT);
    if (length > size - start)
        return refuse(parser, "it is truncated inside its header");
    parser->at = bytes + start;
    parser->end = parser->at + length;
    return true;
}

bool npy_parse(const unsigned char *bytes, size_t size, struct npy_array *array,
               char cause[static NPY_CAUSE_SIZE])
{
    struct parser parser = {bytes, bytes + size, cause};
    *cause = '\0';
    *array = (struct npy_array){.shape = {1, 1}};
    if (!parse_preamble(&parser) || !parse_dict(&parser, array))
        return false;

    size_t needed;
    array->offset = (size_t)(parser.end - bytes);
    if (__builtin_mul_overflow(array->shape[0], array->shape[1], &array->count) ||
        __builtin_mul_overflow(array->count, array->dtype.size, &needed))
        return refuse(&parser, "its shape %s is too large",
                      npy_shape_text(array->rank, array->shape).text);
    return needed <= size - array->offset ||
           refuse(&parser, "it is truncated: its shape %s needs %zu bytes of data, and it has %zu",
                  npy_shape_text(array->rank, array->shape).text, needed, size - array->offset);
}

struct npy_text npy_shape_text(size_t rank, const size_t *shape)
{
    struct npy_text result = {"()"};
    if (rank == 1)
        snprintf(result.text, sizeof result.text, "(%zu,)", shape[0]);
    else if (rank == 2)
        snprintf(result.text, sizeof result.text, "(%zu, %zu)", shape[0], shape[1]);
    return result;
}

void npy_write_header(char header[static NPY_WRITTEN_HEADER], clutil_type type, size_t rank,
                      const size_t *shape, bool fortran_order)
{
    enum { START = LENGTH_OFFSET + sizeof(uint16_t), LENGTH = NPY_WRITTEN_HEADER - START };
    static const char preamble[START] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, LENGTH, 0};
    const struct npy_dtype dtype = npy_dtype_of(type);
    memcpy(header, preamble, START);
    const size_t used = (size_t)snprintf(
        header + START, LENGTH, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': %s, }",
        NATIVE_ORDER, dtype.kind, dtype.size, fortran_order ? "True" : "False",
        npy_shape_text(rank, shape).text);
    memset(header + START + used, ' ', LENGTH - used);
    header[NPY_WRITTEN_HEADER - 1] = '\n';
}
