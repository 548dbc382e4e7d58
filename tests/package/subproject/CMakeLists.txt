# Builds Plaqos as a part of itself: from the folder SOURCE, or else from the git URL REPOSITORY.
cmake_minimum_required(VERSION 3.25)
project(Subproject LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # as Kokkos requires

if(SOURCE)
  add_subdirectory(${SOURCE} plaqos)
else()
  include(FetchContent)
  FetchContent_Declare(Plaqos GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Plaqos)
endif()
foreach(extra plaqos plaqos-tests plaqos-perf example-first)
  if(TARGET ${extra})
    message(FATAL_ERROR "Plaqos brings its target ${extra} into a parent project")
  endif()
endforeach()

# As a target of its own, the user's file can be compiled without waiting for the library.
add_library(user_file OBJECT ../../../examples/first/first.cpp)
target_link_libraries(user_file PUBLIC Plaqos::plaqos)
set_target_properties(user_file PROPERTIES OPTIMIZE_DEPENDENCIES ON)
add_executable(first)
target_link_libraries(first PRIVATE user_file)
