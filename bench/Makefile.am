# What every benchmark links: bench_NAME_LDADD = $(BENCH_LIBS), and #include "support/bench.h".
noinst_LTLIBRARIES += bench/libsupport.la
bench_libsupport_la_SOURCES = bench/support/bench.h bench/support/inputs.c \
	bench/support/raw.c bench/support/raw.h bench/support/report.c \
	bench/support/spin.c bench/support/spin.h bench/support/timing.c
BENCH_LIBS = bench/libsupport.la libclutil/libclutil.la $(OPENCL_LIBS) -lm

# gemm: from host memory, on the device, and on a simulated machine.
noinst_LTLIBRARIES += bench/libmultiply.la
bench_libmultiply_la_SOURCES = bench/multiply/multiply.c bench/multiply/multiply.h \
	bench/multiply/libraries.c bench/multiply/libraries.h \
	bench/multiply/factors.c bench/multiply/factors.h \
	bench/multiply/routines.c bench/multiply/routines.h
bench_libmultiply_la_LIBADD = -ldl
noinst_PROGRAMS += bench/gemm bench/gemm-device bench/gemm-model
bench_gemm_SOURCES = bench/gemm.c bench/multiply/peers.c bench/multiply/peers.h
bench_gemm_CPPFLAGS = $(AM_CPPFLAGS) $(CLBLAST_CFLAGS)
bench_gemm_LDADD = bench/libmultiply.la blas/libclutil-blas.la $(CLBLAST_LIBS) $(BENCH_LIBS)
bench_gemm_device_LDADD = bench/libmultiply.la blas/libclutil-blas.la $(BENCH_LIBS)
bench_gemm_model_SOURCES = bench/gemm-model.c bench/multiply/simulation.c \
	bench/multiply/simulation.h bench/multiply/floor.c bench/multiply/floor.h
bench_gemm_model_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
bench_gemm_model_LDADD = bench/libmultiply.la blas/libgemm.la $(BENCH_LIBS)

noinst_PROGRAMS += bench/lapack bench/lapack-model bench/level3
bench_lapack_model_CPPFLAGS = $(bench_gemm_model_CPPFLAGS)
bench_lapack_model_LDADD = $(bench_gemm_model_LDADD)
bench_lapack_LDADD = bench/libmultiply.la blas/libclutil-blas.la $(BENCH_LIBS)
bench_level3_LDADD = bench/libmultiply.la blas/libclutil-blas.la $(BENCH_LIBS)

# test/blas/backends/test-accuracy uses the same inputs and measures.
noinst_LTLIBRARIES += bench/librounding.la
bench_librounding_la_SOURCES = bench/rounding.c bench/rounding.h
noinst_PROGRAMS += bench/accuracy
bench_accuracy_LDADD = bench/librounding.la blas/libclutil-blas.la $(BENCH_LIBS)

# The runtime's benchmarks.
noinst_PROGRAMS += bench/launch bench/loop bench/queues bench/stream bench/transfer bench/wait
bench_launch_LDADD = $(BENCH_LIBS)
bench_loop_LDADD = $(BENCH_LIBS)
bench_queues_LDADD = $(BENCH_LIBS)
bench_stream_LDADD = $(BENCH_LIBS)
bench_transfer_LDADD = $(BENCH_LIBS)
bench_wait_LDADD = $(BENCH_LIBS)
noinst_PROGRAMS += bench/graph
bench_graph_LDADD = $(BENCH_LIBS)
noinst_PROGRAMS += bench/textbook
bench_textbook_CPPFLAGS = $(AM_CPPFLAGS) $(CLBLAST_CFLAGS)
bench_textbook_LDADD = samples/libtextbook.la $(BENCH_LIBS) $(CLBLAST_LIBS)
noinst_PROGRAMS += bench/cholesky
bench_cholesky_LDADD = samples/libcholesky.la $(BENCH_LIBS)

# One launch on every device.
noinst_PROGRAMS += bench/histogram bench/regions bench/solver bench/stencil bench/traffic
bench_histogram_LDADD = $(BENCH_LIBS)
bench_regions_LDADD = $(BENCH_LIBS)
bench_solver_LDADD = samples/libcg.la $(BENCH_LIBS)
bench_stencil_LDADD = $(BENCH_LIBS)
bench_traffic_LDADD = blas/libclutil-blas.la $(BENCH_LIBS)

noinst_PROGRAMS += bench/soak
bench_soak_LDADD = blas/libclutil-blas.la $(BENCH_LIBS) $(DL_LIBS)
EXTRA_DIST += bench/map bench/plot
