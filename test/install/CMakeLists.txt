cmake_minimum_required(VERSION 3.16)
project(multiply C CXX)
set(CMAKE_CXX_STANDARD 11) # which the package must raise

find_package(clutil 0.1 REQUIRED)
add_executable(multiply multiply.c)
target_link_libraries(multiply clutil::blas)
add_executable(textbook textbook-lambda.cpp)
target_link_libraries(textbook clutil::clutil clutil::blas)

find_package(clutil REQUIRED) # as a second dependency would
find_package(clutil 999 QUIET)
if(clutil_FOUND)
  message(FATAL_ERROR "clutil ${clutil_VERSION} was taken for version 999")
endif()
