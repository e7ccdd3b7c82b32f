lib_LTLIBRARIES += libclutil/libclutil.la
include_HEADERS += libclutil/include/clutil.h libclutil/include/clutil-args.h \
	libclutil/include/clutil-ext.h
pkgconfig_DATA += libclutil/clutil.pc
EXTRA_DIST += libclutil/exports.map

# The runtime with its internals still visible, for the tests of its parts.
noinst_LTLIBRARIES += libclutil/libruntime.la
libclutil_libruntime_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/libclutil
libclutil_libruntime_la_CFLAGS = $(LIBRARY_CFLAGS)
libclutil_libruntime_la_LIBADD = $(OPENCL_LIBS)

libclutil_libclutil_la_SOURCES =
libclutil_libclutil_la_LIBADD = libclutil/libruntime.la
libclutil_libclutil_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/libclutil/exports.map
EXTRA_libclutil_libclutil_la_DEPENDENCIES = libclutil/exports.map

libclutil_libruntime_la_SOURCES = \
	libclutil/base/error.c libclutil/base/error.h \
	libclutil/base/list.h \
	libclutil/base/log.c libclutil/base/log.h \
	libclutil/base/numbers.h \
	libclutil/base/options.c \
	libclutil/base/status.c \
	libclutil/base/system.c libclutil/base/system.h \
	libclutil/base/type.c

libclutil_libruntime_la_SOURCES += \
	libclutil/base/facts.c libclutil/base/facts.h \
	libclutil/base/hardware.c libclutil/base/hardware.h \
	libclutil/base/inventory.c libclutil/base/inventory.h \
	libclutil/base/ranks.c libclutil/base/ranks.h \
	libclutil/base/selection.c libclutil/base/selection.h \
	libclutil/base/settings.c libclutil/base/settings.h \
	libclutil/base/subdevices.c libclutil/base/subdevices.h \
	libclutil/base/text.c libclutil/base/text.h

libclutil_libruntime_la_SOURCES += \
	libclutil/program/build.c libclutil/program/build.h \
	libclutil/program/bytes.c libclutil/program/bytes.h \
	libclutil/program/cache.c libclutil/program/cache.h \
	libclutil/program/compile.c libclutil/program/compile.h \
	libclutil/program/describe.c libclutil/program/describe.h \
	libclutil/program/directives.c libclutil/program/directives.h \
	libclutil/program/entry.c libclutil/program/entry.h \
	libclutil/program/flags.c libclutil/program/flags.h \
	libclutil/program/includes.c libclutil/program/includes.h \
	libclutil/program/probe.c libclutil/program/probe.h \
	libclutil/program/sha256.c libclutil/program/sha256.h \
	libclutil/program/source.c libclutil/program/source.h \
	libclutil/program/unit.c libclutil/program/unit.h \
	libclutil/program/signature.h

libclutil_libruntime_la_SOURCES += \
	libclutil/base/escape.c libclutil/base/escape.h \
	libclutil/trace/bars.c libclutil/trace/picture.h libclutil/trace/svg.c \
	libclutil/trace/figures.c \
	libclutil/trace/json.c \
	libclutil/trace/labels.c libclutil/trace/labels.h \
	libclutil/trace/timeline.c libclutil/trace/timeline.h \
	libclutil/trace/trace.c libclutil/trace/trace.h
