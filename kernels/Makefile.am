# Each becomes a string in kernels/embedded.h: kernels/a-b.cl is clb_a_b_cl.
KERNEL_FILES = \
	$(srcdir)/kernels/cpu.cl \
	$(srcdir)/kernels/fp64-mma.cl \
	$(srcdir)/kernels/gpu.cl \
	$(srcdir)/kernels/portable.cl \
	$(srcdir)/kernels/ptx.cl \
	$(srcdir)/kernels/matmul.cl \
	$(srcdir)/kernels/scale.cl \
	$(srcdir)/kernels/split.cl \
	$(srcdir)/kernels/split-mma.cl \
	$(srcdir)/kernels/split-wgmma.cl \
	$(srcdir)/kernels/transpose.cl

kernels/embedded.h: $(srcdir)/kernels/embed.sh $(KERNEL_FILES) Makefile
	$(AM_V_GEN)$(MKDIR_P) kernels && \
		$(SHELL) $(srcdir)/kernels/embed.sh $(KERNEL_FILES) >$@.tmp && mv $@.tmp $@

# BUILT_SOURCES alone would not cover `make TARGET`.
$(blas_libgemm_la_OBJECTS): kernels/embedded.h
BUILT_SOURCES += kernels/embedded.h
CLEANFILES += kernels/embedded.h
EXTRA_DIST += kernels/embed.sh $(KERNEL_FILES)
