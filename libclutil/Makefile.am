lib_LTLIBRARIES += libclutil/libclutil.la
include_HEADERS += libclutil/include/clutil.h libclutil/include/clutil-args.h \
	libclutil/include/clutil-ext.h
include_HEADERS += libclutil/include/clutil-graph.h libclutil/include/clutil-image.h \
	libclutil/include/clutil-tensor.h
include_HEADERS += libclutil/include/clutil.hpp libclutil/include/clutil-detail.hpp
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
	libclutil/base/array.h \
	libclutil/base/band.h \
	libclutil/base/bulk-copy.c libclutil/base/bulk-copy.h \
	libclutil/base/byte-set-walk.c \
	libclutil/base/byte-set.c libclutil/base/byte-set.h \
	libclutil/base/callback.c libclutil/base/callback.h \
	libclutil/base/cause.c libclutil/base/cause.h \
	libclutil/base/critical.c libclutil/base/critical.h \
	libclutil/base/error.c libclutil/base/error.h \
	libclutil/base/escape.c libclutil/base/escape.h \
	libclutil/base/exit-handler.c libclutil/base/exit-handler.h \
	libclutil/base/interval.c libclutil/base/interval.h \
	libclutil/base/list.h \
	libclutil/base/log.c libclutil/base/log.h \
	libclutil/base/numbers.h \
	libclutil/base/options.c \
	libclutil/base/region.c libclutil/base/region.h \
	libclutil/base/settings.c libclutil/base/settings.h \
	libclutil/base/status.c \
	libclutil/base/system.c libclutil/base/system.h \
	libclutil/base/text.c libclutil/base/text.h \
	libclutil/base/type.c

libclutil_libruntime_la_SOURCES += \
	libclutil/device/ask.c libclutil/device/ask.h \
	libclutil/device/card.c libclutil/device/card.h \
	libclutil/device/driver-lock.c libclutil/device/driver-lock.h \
	libclutil/device/driver.c libclutil/device/driver.h \
	libclutil/device/error-codes.c \
	libclutil/device/facts.c libclutil/device/facts.h \
	libclutil/device/hardware.c libclutil/device/hardware.h \
	libclutil/device/image.c libclutil/device/image.h \
	libclutil/device/inventory.c libclutil/device/inventory.h \
	libclutil/device/model-file.c libclutil/device/model-file.h \
	libclutil/device/model.c libclutil/device/model.h \
	libclutil/device/process-state.c libclutil/device/process-state.h \
	libclutil/device/quirks.c libclutil/device/quirks.h \
	libclutil/device/ranks.c libclutil/device/ranks.h \
	libclutil/device/selection.c libclutil/device/selection.h \
	libclutil/device/subdevices.c libclutil/device/subdevices.h

libclutil_libruntime_la_SOURCES += \
	libclutil/program/build.c libclutil/program/build.h \
	libclutil/program/bytes.c libclutil/program/bytes.h \
	libclutil/program/cache.c libclutil/program/cache.h \
	libclutil/program/compile.c libclutil/program/compile.h \
	libclutil/program/describe.c libclutil/program/describe.h \
	libclutil/program/directives.c libclutil/program/directives.h \
	libclutil/program/entry.c libclutil/program/entry.h \
	libclutil/program/flags.c libclutil/program/flags.h \
	libclutil/program/hygiene.c libclutil/program/hygiene.h \
	libclutil/program/includes.c libclutil/program/includes.h \
	libclutil/program/parameterless.c libclutil/program/parameterless.h \
	libclutil/program/probe.c libclutil/program/probe.h \
	libclutil/program/sha256.c libclutil/program/sha256.h \
	libclutil/program/signature.h \
	libclutil/program/source.c libclutil/program/source.h \
	libclutil/program/unit.c libclutil/program/unit.h \
	libclutil/program/wrapper.c libclutil/program/wrapper.h

libclutil_libruntime_la_SOURCES += \
	libclutil/trace/bars.c \
	libclutil/trace/figures.c \
	libclutil/trace/json.c \
	libclutil/trace/labels.c libclutil/trace/labels.h \
	libclutil/trace/picture.h \
	libclutil/trace/svg.c \
	libclutil/trace/timeline.c libclutil/trace/timeline.h \
	libclutil/trace/trace.c libclutil/trace/trace.h

libclutil_libruntime_la_SOURCES += \
	libclutil/submission/command.c libclutil/submission/command.h \
	libclutil/submission/engine.c libclutil/submission/engine.h \
	libclutil/submission/eventless.c libclutil/submission/eventless.h \
	libclutil/submission/failure.c libclutil/submission/failure.h \
	libclutil/submission/fill.c libclutil/submission/fill.h \
	libclutil/submission/grid-guard.c libclutil/submission/grid-guard.h \
	libclutil/submission/hazards.c libclutil/submission/hazards.h \
	libclutil/submission/host-taint.c libclutil/submission/host-taint.h \
	libclutil/submission/image-copy.c libclutil/submission/image-copy.h \
	libclutil/submission/lifecycle.c libclutil/submission/lifecycle.h \
	libclutil/submission/progress.c libclutil/submission/progress.h \
	libclutil/submission/rectangle.c libclutil/submission/rectangle.h \
	libclutil/submission/staging.c libclutil/submission/staging.h \
	libclutil/submission/stream.c libclutil/submission/stream.h \
	libclutil/submission/taint.c libclutil/submission/taint.h \
	libclutil/submission/transfer.c libclutil/submission/transfer.h \
	libclutil/submission/workers.c libclutil/submission/workers.h

libclutil_libruntime_la_SOURCES += \
	libclutil/handles/attachment.c \
	libclutil/handles/context.c libclutil/handles/context.h \
	libclutil/handles/device.c

libclutil_libruntime_la_SOURCES += \
	libclutil/memory/access.c libclutil/memory/access.h \
	libclutil/memory/batch.c libclutil/memory/batch.h \
	libclutil/memory/block.c libclutil/memory/block.h \
	libclutil/memory/buffer.c libclutil/memory/buffer.h \
	libclutil/memory/extent.c libclutil/memory/extent.h \
	libclutil/memory/hints.c \
	libclutil/memory/home.c \
	libclutil/memory/image.c libclutil/memory/image.h \
	libclutil/memory/issue.c libclutil/memory/issue.h \
	libclutil/memory/location.c libclutil/memory/location.h \
	libclutil/memory/migration.c libclutil/memory/migration.h \
	libclutil/memory/pinned.c libclutil/memory/pinned.h \
	libclutil/memory/pool.c libclutil/memory/pool.h \
	libclutil/memory/replica.c libclutil/memory/replica.h \
	libclutil/memory/residency.c libclutil/memory/residency.h \
	libclutil/memory/sub-buffer.c libclutil/memory/sub-buffer.h \
	libclutil/memory/write-back.c libclutil/memory/write-back.h

libclutil_libruntime_la_SOURCES += \
	libclutil/commands/aliasing.c libclutil/commands/aliasing.h \
	libclutil/commands/argument.c libclutil/commands/argument.h \
	libclutil/commands/bound.c \
	libclutil/commands/call.c libclutil/commands/call.h \
	libclutil/commands/callback.c \
	libclutil/commands/chain.c libclutil/commands/chain.h \
	libclutil/commands/copy.c \
	libclutil/commands/destination.c libclutil/commands/destination.h \
	libclutil/commands/events.c \
	libclutil/commands/fill.c \
	libclutil/commands/future.c \
	libclutil/commands/grid.c libclutil/commands/grid.h \
	libclutil/commands/kernel-info.c \
	libclutil/commands/launch-call.c libclutil/commands/launch-call.h \
	libclutil/commands/launch.c libclutil/commands/launch.h \
	libclutil/commands/partials.c libclutil/commands/partials.h \
	libclutil/commands/pieces.c libclutil/commands/pieces.h \
	libclutil/commands/program.c libclutil/commands/program.h \
	libclutil/commands/reduction.c libclutil/commands/reduction.h \
	libclutil/commands/routine.c \
	libclutil/commands/row-check.c libclutil/commands/row-check.h \
	libclutil/commands/rows.c libclutil/commands/rows.h \
	libclutil/commands/steps.c libclutil/commands/steps.h \
	libclutil/commands/tags.c \
	libclutil/commands/tracing.c \
	libclutil/commands/transfer.c \
	libclutil/commands/wait.c \
	libclutil/commands/wrapped.c libclutil/commands/wrapped.h

libclutil_libruntime_la_SOURCES += \
	libclutil/schedule/booking.c libclutil/schedule/booking.h \
	libclutil/schedule/partition.c libclutil/schedule/partition.h \
	libclutil/schedule/placement.c libclutil/schedule/placement.h \
	libclutil/schedule/scheduler.c \
	libclutil/schedule/sharing.c libclutil/schedule/sharing.h

libclutil_libruntime_la_SOURCES += \
	libclutil/loop/adaptive.c \
	libclutil/loop/affinity.c libclutil/loop/affinity.h \
	libclutil/loop/array-chunk.c libclutil/loop/array-chunk.h \
	libclutil/loop/arrays.c libclutil/loop/arrays.h \
	libclutil/loop/fixed.c \
	libclutil/loop/guided.c \
	libclutil/loop/homes.c libclutil/loop/homes.h \
	libclutil/loop/loop.c libclutil/loop/loop.h \
	libclutil/loop/options.c \
	libclutil/loop/parallel-launch.c \
	libclutil/loop/schedule.c libclutil/loop/schedule.h \
	libclutil/loop/static.c

libclutil_libruntime_la_SOURCES += \
	libclutil/tensor/shape.c libclutil/tensor/shape.h \
	libclutil/tensor/template.c \
	libclutil/tensor/tensor.c

libclutil_libruntime_la_SOURCES += \
	libclutil/graph/bind.c \
	libclutil/graph/dot.c \
	libclutil/graph/edges.c \
	libclutil/graph/graph.c libclutil/graph/graph.h \
	libclutil/graph/partition.c \
	libclutil/graph/plan.c \
	libclutil/graph/record.c \
	libclutil/graph/run.c \
	libclutil/graph/slots.c

libclutil_libruntime_la_SOURCES += \
	libclutil/exit.c libclutil/exit.h \
	libclutil/open.c
