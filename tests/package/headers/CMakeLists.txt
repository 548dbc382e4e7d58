# Compiles each public header of an installed Plaqos alone, and twice to try its include guard.
cmake_minimum_required(VERSION 3.25)
project(Headers LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # as Kokkos requires
find_package(Plaqos 0.1 REQUIRED)

get_target_property(folder Plaqos::plaqos_core INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers RELATIVE ${folder} ${folder}/plaqos/*.hpp)
list(FILTER headers EXCLUDE REGEX /detail/)
add_library(headers OBJECT)
target_link_libraries(headers PRIVATE Plaqos::plaqos)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()
