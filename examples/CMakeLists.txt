# Part of Plaqos's build, or a project of its own that uses an installed Plaqos.
cmake_minimum_required(VERSION 3.25)
project(PlaqosExamples LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # as Kokkos requires
if(PROJECT_IS_TOP_LEVEL)
  find_package(Plaqos REQUIRED)
else()
  set(first first/first.cpp)
endif()

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS first examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE Plaqos::plaqos)
  if(NOT PROJECT_IS_TOP_LEVEL)
    plaqos_set_warnings(example-${name})
  endif()
endforeach()
