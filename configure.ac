AC_PREREQ([2.69])
AC_INIT([clutil], [0.1.0])
AC_CONFIG_SRCDIR([libclutil/include/clutil.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT

# current:revision:age, by libtool's rules. The libraries are released together.
AC_SUBST([LIBRARY_VERSION], [0:0:0])

PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
PKG_CHECK_MODULES([OPENCL], [OpenCL])
PKG_CHECK_MODULES([CLBLAST], [clblast])
AC_DEFINE([CL_TARGET_OPENCL_VERSION], [120], [The oldest OpenCL that clutil runs on.])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat the compiler's warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([libclutil/clutil.pc])
AC_CONFIG_FILES([blas/clutil-blas.pc])
AC_OUTPUT
