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

# The drop-in, and its sample for clusters.
AM_CONDITIONAL([BUILD_SHARED], [test "$enable_shared" = yes])
AC_CHECK_FUNC([dlopen], [], [AC_SUBST([DL_LIBS], [-ldl])])
IFS=: read -r library_current _ library_age <<EOF
$LIBRARY_VERSION
EOF
AC_DEFINE_UNQUOTED([CLB_SOVERSION], ["$((library_current - library_age))"],
    [The version in the names of the libraries that the drop-in loads.])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out the ScaLAPACK sample])])
have_scalapack=no
AS_IF([test "$with_mpi" != no], [
    for package in scalapack scalapack-openmpi scalapack-mpich; do
        PKG_CHECK_EXISTS([$package], [have_scalapack=yes; break])
    done])
AS_IF([test "$have_scalapack" = yes], [PKG_CHECK_MODULES([SCALAPACK], [$package])],
    [test "$with_mpi" = yes], [AC_MSG_ERROR([--with-mpi needs ScaLAPACK and its pkg-config file])])
AM_CONDITIONAL([HAVE_SCALAPACK], [test "$have_scalapack" = yes])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat the compiler's warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([libclutil/clutil.pc])
AC_CONFIG_FILES([blas/clutil-blas.pc])
AC_CONFIG_FILES([cmake/clutil-config.cmake cmake/clutil-config-version.cmake])
AC_OUTPUT
