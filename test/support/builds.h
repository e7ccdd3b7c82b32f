/* For the suites that build programs without a context: the first device, and a cache of its own.
 */
#ifndef TEST_BUILDS_H
#define TEST_BUILDS_H

#include "program/build.h"
#include "support.h"

/* A program whose kernel `answer` writes the value of an expression. */
#define ANSWER(expression) "kernel void answer(global int *out) { *out = " expression "; }"

extern struct clu_settings test_settings;
extern struct clu_hardware test_device; /* a copy, which a test may alter */

/* Each test starts in an empty working directory, with "cache" in it as the cache folder. */
TCase *test_case_with_device(Suite *suite, const char *name);
void test_device_open(void);
void test_device_close(void);

/* Makes the file's folder too. */
void test_write_file(const char *path, const char *text);

/* How often the log has had these words since the last build began. */
size_t test_logged(const char *words);

clutil_status test_build(struct clu_build *build, struct clu_source source);

/* These build, and return what the kernel `answer` writes. */
int test_answer(struct clu_source source);
int test_answer_of_file(const char *path, const char *options);

#endif
