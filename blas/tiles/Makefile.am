blas_libgemm_la_SOURCES += \
	blas/tiles/choice.c blas/tiles/choice.h \
	blas/tiles/clblast-calls.c blas/tiles/clblast-calls.h \
	blas/tiles/clblast-guard.c blas/tiles/clblast-guard.h \
	blas/tiles/clblast-kernel.c \
	blas/tiles/hopper.c blas/tiles/hopper.h \
	blas/tiles/operands.c blas/tiles/operands.h \
	blas/tiles/recipe-kernel.c blas/tiles/recipe.h \
	blas/tiles/recipes.c \
	blas/tiles/self-check.c blas/tiles/self-check.h \
	blas/tiles/shelf.c blas/tiles/shelf.h \
	blas/tiles/traits.c blas/tiles/traits.h \
	blas/tiles/trial-data.c blas/tiles/trial-data.h \
	blas/tiles/trial.c blas/tiles/trial.h \
	blas/tiles/tune.c blas/tiles/tune.h \
	blas/tiles/tuning-file.c blas/tiles/tuning-file.h
