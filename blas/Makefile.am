lib_LTLIBRARIES += blas/libclutil-blas.la
include_HEADERS += blas/include/clutil-blas.h blas/include/clutil-lapack.h
pkgconfig_DATA += blas/clutil-blas.pc

# The library with its internals still visible, for the tests of its parts.
noinst_LTLIBRARIES += blas/libgemm.la
blas_libgemm_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas -Ikernels $(CLBLAST_CFLAGS)
blas_libgemm_la_CFLAGS = $(LIBRARY_CFLAGS)
blas_libgemm_la_LIBADD = libclutil/libclutil.la $(CLBLAST_LIBS) $(OPENCL_LIBS) -lm

blas_libclutil_blas_la_SOURCES =
blas_libclutil_blas_la_LIBADD = blas/libgemm.la
blas_libclutil_blas_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/libclutil/exports.map

blas_libgemm_la_SOURCES = \
	blas/backends/clblast/calls.c blas/backends/clblast/calls.h \
	blas/backends/clblast/clblast-kernel.c blas/backends/clblast/clblast-kernel.h \
	blas/backends/clblast/guard.c blas/backends/clblast/guard.h \
	blas/backends/helpers.c blas/backends/helpers.h \
	blas/backends/operands.c blas/backends/operands.h \
	blas/backends/packed/config.c blas/backends/packed/config.h \
	blas/backends/packed/configs.c \
	blas/backends/packed/hopper.c blas/backends/packed/hopper.h \
	blas/backends/packed/shape.c blas/backends/packed/shape.h \
	blas/backends/packed/packed-kernel.c \
	blas/backends/residue/configs.c \
	blas/backends/residue/moduli.c blas/backends/residue/moduli.h \
	blas/backends/residue/residue-kernel.c blas/backends/residue/residue-kernel.h \
	blas/backends/selection/choice.c blas/backends/selection/choice.h \
	blas/backends/selection/known-data.c blas/backends/selection/known-data.h \
	blas/backends/selection/known-product.c blas/backends/selection/known-product.h \
	blas/backends/selection/registry.c blas/backends/selection/registry.h \
	blas/backends/selection/residues.c blas/backends/selection/residues.h \
	blas/backends/selection/self-test.c blas/backends/selection/self-test.h \
	blas/backends/selection/traits.c blas/backends/selection/traits.h \
	blas/backends/selection/tuning-file.c blas/backends/selection/tuning-file.h \
	blas/backends/selection/words.c blas/backends/selection/words.h \
	blas/backends/tile-kernel.h \
	blas/backends/tuning/tune.c blas/backends/selection/ranking.c blas/backends/selection/ranking.h \
	blas/gemm/arguments.c blas/gemm/arguments.h \
	blas/gemm/blocked-multiply.c \
	blas/gemm/call.c blas/gemm/call.h \
	blas/gemm/device-set.c blas/gemm/device-set.h \
	blas/gemm/enqueue.c blas/gemm/enqueue.h \
	blas/gemm/estimate.c blas/gemm/estimate.h \
	blas/gemm/feeder.c blas/gemm/feeder.h \
	blas/gemm/lru.c blas/gemm/lru.h \
	blas/gemm/measure.c blas/gemm/measure.h \
	blas/gemm/merge.c blas/gemm/merge.h \
	blas/gemm/order.c \
	blas/gemm/pipeline.c blas/gemm/pipeline.h \
	blas/gemm/plan.c blas/gemm/plan.h \
	blas/gemm/problem.c blas/gemm/problem.h \
	blas/gemm/rates.c blas/gemm/rates.h \
	blas/gemm/elementwise.c blas/gemm/elementwise.h \
	blas/gemm/scheduler.c blas/gemm/scheduler.h \
	blas/gemm/solve.c blas/gemm/solve.h \
	blas/gemm/workspace.c blas/gemm/workspace.h \
	blas/lapack/arguments.c blas/lapack/arguments.h \
	blas/lapack/device.c blas/lapack/device.h \
	blas/lapack/drivers.c blas/lapack/drivers.h \
	blas/lapack/host.c blas/lapack/host.h \
	blas/lapack/panels.c blas/lapack/panels.h \
	blas/lapack/steps.c blas/lapack/steps.h \
	blas/lapack/sweep.c blas/lapack/sweep.h \
	blas/lapack/views.c blas/lapack/views.h \
	blas/lapack/worker-set.c blas/lapack/worker-set.h \
	blas/lapack/routines.c blas/lapack/worker.h \
	blas/level3/blocks.c blas/level3/blocks.h \
	blas/level3/buffers.c blas/level3/buffers.h \
	blas/level3/matmul.c \
	blas/level3/routines.c \
	blas/level3/solve.c blas/level3/solve.h \
	blas/level3/tiled.c blas/level3/tiled.h \
	blas/level3/triangular.c blas/level3/triangular.h \
	blas/matrix/blocked.c blas/matrix/blocked.h \
	blas/matrix/callback.h \
	blas/matrix/fp-state.h \
	blas/matrix/matrix.c blas/matrix/matrix.h \
	blas/matrix/parallel.c blas/matrix/parallel.h \
	blas/matrix/precision.c blas/matrix/precision.h \
	blas/matrix/sizes.h

include blas/preload/Makefile.am
