# Outside projects build and run against an installation that has been moved.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/installed)
file(RENAME ${scratch}/installed ${scratch}/moved)
file(GLOB_RECURSE package_files ${scratch}/moved/*.cmake)
foreach(file IN LISTS package_files)
  file(READ ${file} words)
  string(FIND "${words}" "${source}/" place)
  if(place GREATER -1)
    message(FATAL_ERROR "${file} names the source folder")
  endif()
endforeach()
run(moved/bin/plaqos --version)

file(COPY ${source}/examples DESTINATION ${scratch})
set(package -DCMAKE_PREFIX_PATH=${scratch}/moved)
build_project(${source}/tests/package/headers headers all ${package})
build_project(examples/first first all ${package})
check_first(first/first)

build_project(examples programs all ${package} -DCMAKE_BUILD_TYPE=Release)
set(example-hmc_arguments 2 0)
set(example-own-stencil_arguments gauge)  # which check_first wrote
file(GLOB programs RELATIVE ${scratch}/programs ${scratch}/programs/example-*)
foreach(program IN LISTS programs)
  run(programs/${program} ${${program}_arguments})
  run(${on_two_ranks} programs/${program} ${${program}_arguments})
endforeach()
