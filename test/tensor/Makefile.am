SUITES += test/tensor/test-tensor
test_tensor_test_tensor_LDADD = $(SUITE_LIBS)
