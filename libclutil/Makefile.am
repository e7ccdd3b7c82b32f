lib_LTLIBRARIES += libclutil/libclutil.la
include_HEADERS += libclutil/include/clutil.h libclutil/include/clutil-args.h \
	libclutil/include/clutil-ext.h
include_HEADERS += libclutil/include/clutil-graph.h libclutil/include/clutil-tensor.h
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
	libclutil/base/bulk-copy.c libclutil/base/bulk-copy.h \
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
	libclutil/base/text.c libclutil/base/text.h \
	libclutil/base/turns.c libclutil/base/turns.h

libclutil_libruntime_la_SOURCES += \
	libclutil/program/bare.c libclutil/program/bare.h \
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

libclutil_libruntime_la_SOURCES += \
	libclutil/base/cause.c libclutil/base/cause.h \
	libclutil/base/driver.c libclutil/base/driver.h \
	libclutil/base/interval.c libclutil/base/interval.h \
	libclutil/base/ranges.c libclutil/base/ranges.h \
	libclutil/base/region.c libclutil/base/region.h

libclutil_libruntime_la_SOURCES += \
	libclutil/submission/chaining.c libclutil/submission/chaining.h \
	libclutil/submission/command.c libclutil/submission/command.h \
	libclutil/submission/engine.c libclutil/submission/engine.h \
	libclutil/submission/failure.c libclutil/submission/failure.h \
	libclutil/submission/fill.c libclutil/submission/fill.h \
	libclutil/submission/hazards.c libclutil/submission/hazards.h \
	libclutil/submission/lane.c libclutil/submission/lane.h \
	libclutil/submission/lifecycle.c libclutil/submission/lifecycle.h \
	libclutil/submission/progress.c libclutil/submission/progress.h \
	libclutil/submission/rectangle.c libclutil/submission/rectangle.h \
	libclutil/submission/staging.c libclutil/submission/staging.h \
	libclutil/submission/transfer.c libclutil/submission/transfer.h \
	libclutil/submission/grid-guard.c libclutil/submission/grid-guard.h \
	libclutil/submission/workers.c libclutil/submission/workers.h

libclutil_libruntime_la_SOURCES += \
	libclutil/memory/batch.c libclutil/memory/batch.h \
	libclutil/memory/block.c libclutil/memory/block.h \
	libclutil/memory/buffer.c libclutil/memory/buffer.h \
	libclutil/memory/issue.c libclutil/memory/issue.h \
	libclutil/memory/migration.c libclutil/memory/migration.h \
	libclutil/memory/pinned.c libclutil/memory/pinned.h \
	libclutil/memory/pool.c libclutil/memory/pool.h \
	libclutil/memory/residency.c libclutil/memory/residency.h \
	libclutil/memory/window.c libclutil/memory/window.h

libclutil_libruntime_la_SOURCES += \
	libclutil/commands/argument.c libclutil/commands/argument.h \
	libclutil/commands/callback.c \
	libclutil/commands/copy.c libclutil/commands/copy.h \
	libclutil/commands/future.c \
	libclutil/commands/grid.c libclutil/commands/grid.h \
	libclutil/commands/launch.c libclutil/commands/launch.h \
	libclutil/commands/placement.c \
	libclutil/commands/program.c libclutil/commands/program.h \
	libclutil/commands/scratch.c libclutil/commands/scratch.h \
	libclutil/commands/tags.c \
	libclutil/commands/tracing.c \
	libclutil/commands/transfer.c \
	libclutil/commands/wait.c

libclutil_libruntime_la_SOURCES += \
	libclutil/commands/bound.c \
	libclutil/commands/call.c libclutil/commands/call.h \
	libclutil/commands/chain.c libclutil/commands/chain.h \
	libclutil/commands/routine.c \
	libclutil/graph/bind.c \
	libclutil/graph/dot.c \
	libclutil/graph/edges.c \
	libclutil/graph/graph.c \
	libclutil/graph/graph.h \
	libclutil/graph/partition.c \
	libclutil/graph/plan.c \
	libclutil/graph/record.c \
	libclutil/graph/run.c \
	libclutil/graph/slots.c \
	libclutil/tensor/shape.c libclutil/tensor/shape.h \
	libclutil/tensor/template.c \
	libclutil/tensor/tensor.c

libclutil_libruntime_la_SOURCES += \
	libclutil/attachment.c \
	libclutil/context.c libclutil/context.h \
	libclutil/device.c \
	libclutil/exit.c

libclutil_libruntime_la_SOURCES += \
	libclutil/loop/adaptive.c \
	libclutil/loop/arrays.c libclutil/loop/arrays.h \
	libclutil/loop/beliefs.c libclutil/loop/beliefs.h \
	libclutil/loop/fixed.c \
	libclutil/loop/guided.c \
	libclutil/loop/loop.c libclutil/loop/loop.h \
	libclutil/loop/options.c \
	libclutil/loop/schedule.c libclutil/loop/schedule.h \
	libclutil/loop/stream.c
