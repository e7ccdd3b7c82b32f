# The fault sweeps. The libraries' objects are linked in, so that --wrap reaches their allocations
# and threads, and not the driver's.
LIBRARY_OBJECTS = $(blas_libgemm_la_OBJECTS) $(libclutil_libruntime_la_OBJECTS)

SUITES += test/faults/test-faults
test_faults_test_faults_SOURCES = test/faults/test-faults.c test/faults/host.c test/faults/host.h \
	test/faults/jobs.c test/faults/jobs.h
test_faults_test_faults_LDADD = $(LIBRARY_OBJECTS) test/driver/libstrict.la test/libsupport.la \
	$(CLBLAST_LIBS) $(OPENCL_LIBS) -lm
test_faults_test_faults_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=realpath,--wrap=free \
	-Wl,--wrap=asprintf,--wrap=vasprintf,--wrap=__asprintf_chk,--wrap=__vasprintf_chk \
	-Wl,--wrap=pthread_create,--wrap=pthread_join
