# Each becomes a string in kernels/embedded.h: kernels/gpu/a-b.cl is clb_a_b_cl.
KERNEL_FILES = \
	$(srcdir)/kernels/factor.cl \
	$(srcdir)/kernels/matmul.cl \
	$(srcdir)/kernels/elementwise.cl \
	$(srcdir)/kernels/product.cl \
	$(srcdir)/kernels/transpose.cl \
	$(srcdir)/kernels/triangular.cl \
	$(srcdir)/kernels/cpu/cpu.cl \
	$(srcdir)/kernels/cpu/thin.cl \
	$(srcdir)/kernels/gpu/direct.cl \
	$(srcdir)/kernels/gpu/gpu.cl \
	$(srcdir)/kernels/gpu/portable.cl \
	$(srcdir)/kernels/gpu/residue.cl \
	$(srcdir)/kernels/gpu/residue-portable.cl \
	$(srcdir)/kernels/gpu/shallow.cl \
	$(srcdir)/kernels/gpu/vector.cl \
	$(srcdir)/kernels/lapack/moves.cl \
	$(srcdir)/kernels/lapack/number.cl \
	$(srcdir)/kernels/lapack/panels.cl \
	$(srcdir)/kernels/nvidia/direct-mma.cl \
	$(srcdir)/kernels/nvidia/fp64.cl \
	$(srcdir)/kernels/nvidia/fp64-mma.cl \
	$(srcdir)/kernels/nvidia/hopper.cl \
	$(srcdir)/kernels/nvidia/ptx.cl \
	$(srcdir)/kernels/nvidia/residue-mma.cl \
	$(srcdir)/kernels/nvidia/residue-wgmma.cl \
	$(srcdir)/kernels/nvidia/split-mma.cl \
	$(srcdir)/kernels/nvidia/split-wgmma.cl \
	$(srcdir)/kernels/nvidia/split.cl

kernels/embedded.h: $(srcdir)/kernels/embed.sh $(KERNEL_FILES) Makefile
	$(AM_V_GEN)$(MKDIR_P) kernels && \
		$(SHELL) $(srcdir)/kernels/embed.sh $(KERNEL_FILES) >$@.tmp && mv $@.tmp $@

# BUILT_SOURCES alone would not cover `make TARGET`.
$(blas_libgemm_la_OBJECTS): kernels/embedded.h
BUILT_SOURCES += kernels/embedded.h
CLEANFILES += kernels/embedded.h
EXTRA_DIST += kernels/embed.sh $(KERNEL_FILES)
