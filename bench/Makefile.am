# What every benchmark links: bench_NAME_LDADD = $(BENCH_LIBS), and #include "support/bench.h".
noinst_LTLIBRARIES += bench/libsupport.la
bench_libsupport_la_SOURCES = bench/support/bench.h bench/support/inputs.c \
	bench/support/report.c bench/support/timing.c
BENCH_LIBS = bench/libsupport.la libclutil/libclutil.la $(OPENCL_LIBS) -lm
