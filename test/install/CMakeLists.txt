cmake_minimum_required(VERSION 3.16)
project(multiply C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLUTIL REQUIRED IMPORTED_TARGET clutil-blas)
add_executable(multiply multiply.c)
target_link_libraries(multiply PkgConfig::CLUTIL)
