project('multiply', 'c')

executable('multiply', 'multiply.c', dependencies: dependency('clutil-blas'))
