SUITES += test/commands/test-handles
test_commands_test_handles_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-commands
test_commands_test_commands_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-launch
test_commands_test_launch_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-rows
test_commands_test_rows_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-reductions
test_commands_test_reductions_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-callbacks
test_commands_test_callbacks_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-images
test_commands_test_images_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-interop
test_commands_test_interop_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-process
test_commands_test_process_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-exit
test_commands_test_exit_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-threads
test_commands_test_threads_LDADD = $(SUITE_LIBS)

SUITES += test/commands/test-cxx
test_commands_test_cxx_SOURCES = test/commands/test-cxx.cpp
test_commands_test_cxx_CXXFLAGS = -std=c++17 -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Werror
test_commands_test_cxx_LDADD = libclutil/libclutil.la

SUITES += test/commands/test-unwinding
test_commands_test_unwinding_SOURCES = test/commands/test-unwinding.cpp
test_commands_test_unwinding_CXXFLAGS = -std=c++17 -Wall -Wextra -Wshadow -Werror
test_commands_test_unwinding_LDADD = blas/libclutil-blas.la $(STRICT_SUITE_LIBS)
