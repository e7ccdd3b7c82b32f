bin_PROGRAMS += tools/clutil
dist_man_MANS = docs/clutil.1 docs/clutil.7

# The parts that have tests of their own.
noinst_LTLIBRARIES += tools/libparts.la
tools_libparts_la_SOURCES = tools/elements.h tools/npy.h tools/npy-header.c tools/npy-types.c \
	tools/verify.c tools/verify.h
tools_libparts_la_LIBADD = libclutil/libclutil.la -lm

tools_clutil_SOURCES = \
	tools/check.c tools/checks.h tools/check-gemm.c tools/check-order.c tools/check-transfers.c \
	tools/command.c tools/command.h \
	tools/devices.c \
	tools/files.c tools/files.h \
	tools/gemm.c tools/gemm.h tools/gemm-files.c tools/gemm-measure.c \
	tools/main.c \
	tools/mapping.c tools/mapping.h \
	tools/run.c \
	tools/solve.c \
	tools/tune.c
tools_clutil_CPPFLAGS = $(AM_CPPFLAGS) -DLIBDIR='"$(libdir)"'
tools_clutil_LDADD = tools/libparts.la blas/libclutil-blas.la libclutil/libclutil.la $(DL_LIBS) -lm
