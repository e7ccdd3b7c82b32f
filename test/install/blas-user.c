/* A program that has never heard of clutil. */
void sgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
            const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
            const float *beta, float *c, const int *ldc);

int main(void)
{
    const int n = 1;
    const float alpha = 1, a = 2, b = 3, beta = 0;
    float c = 0;
    sgemm_("N", "N", &n, &n, &n, &alpha, &a, &n, &b, &n, &beta, &c, &n);
    return c == 6 ? 0 : 1;
}
