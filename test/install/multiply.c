/* A user's program, as C and as C++. */
#include <clutil-blas.h>
#include <clutil-lapack.h>
#include <stdio.h>

int main(void)
{
    const float a = 3, b = 12;
    float c = 0;
    clutil_context *const context = clutil_open(NULL);
    if (clutil_sgemm(context, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, 1, 1, 1, 1, &a, 1,
                     &b, 1, 0, &c, 1) != CLUTIL_OK ||
        clutil_spotrf(context, CLUTIL_ROW_MAJOR, CLUTIL_LOWER, 1, &c, 1, NULL) != CLUTIL_OK)
        fprintf(stderr, "%s\n", clutil_last_error());
    return clutil_close(context) == CLUTIL_OK && c == 6 ? 0 : 1;
}
