find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(plaqos-tests)
plaqos_add_sources(plaqos-tests .)
set(left_out endings/endings.cpp faults/faults.cpp)
if(PLAQOS_GPU_SHAPES)
  # What the shapes do not change would only lengthen that build.
  file(GLOB_RECURSE more app/*.cpp io/*_test.cpp *_reference_test.cpp sparse_test.cpp)
  list(APPEND left_out ${more})
  file(GLOB_RECURSE cases *_test.cpp)
  set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()
set_source_files_properties(${left_out} PROPERTIES HEADER_FILE_ONLY ON)

target_link_libraries(plaqos-tests PRIVATE plaqos_api GTest::gtest Eigen3::Eigen
                                           nlohmann_json::nlohmann_json ZLIB::ZLIB)
# Tests spend their time in the library, and compile twice as fast without the last optimisations.
target_compile_options(plaqos-tests PRIVATE -O1)
plaqos_precompile(plaqos-tests tests <gtest/gtest.h> <filesystem> <random>)

if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # libFuzzer on the header parsers, which need neither MPI nor Kokkos running.
  set(parsers binary_headers.cpp gauge_header.cpp header_text.cpp lime.cpp lime_metadata.cpp
              lime_records.cpp nersc.cpp nersc_keys.cpp npy_header.cpp xml_record.cpp)
  list(TRANSFORM parsers PREPEND ../io/src/)
  find_package(pugixml REQUIRED)
  add_executable(plaqos-fuzz EXCLUDE_FROM_ALL io/header_fuzzing.cpp ../comm/src/rank_grid.cpp
                 ${parsers})
  target_include_directories(plaqos-fuzz PRIVATE
                             $<TARGET_PROPERTY:plaqos_io,INCLUDE_DIRECTORIES>)
  target_compile_definitions(plaqos-fuzz PRIVATE _GLIBCXX_ASSERTIONS)
  set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(plaqos-fuzz PRIVATE ${checks} -O1 -g1)
  target_link_libraries(plaqos-fuzz PRIVATE ${checks} pugixml::pugixml MPI::MPI_CXX)
endif()

set(PLAQOS_REFERENCE_DIR ${PROJECT_SOURCE_DIR}/../shared/reference CACHE PATH
    "Gauge files and other programs' results; tests that need them skip without it")
set(test_environment
    PLAQOS_REFERENCE_DIR=${PLAQOS_REFERENCE_DIR}
    # Open MPI as root, with more ranks than cores, and without probing for a fast network.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none
    # With OpenMP: enough threads to show a race, on cores that the ranks share.
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OMP_PROC_BIND=false KOKKOS_DISABLE_WARNINGS=1
    OPENBLAS_NUM_THREADS=1
    # Open MPI never frees some memory, and telling that from ours takes stacks that are slow to get.
    # The test flat_memory looks for leaks instead.
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)

# plaqos_add_test(name ranks program [arguments])
function(plaqos_add_test name ranks program)
  set(launcher "")
  if(ranks GREATER 1)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900
                       PROCESSORS ${ranks})
endfunction()

# Every test runs on every rank grid below, unless its suite's name says otherwise:
#   *Alone      does not depend on the grid, or is slow: one rank only
#   *Reference  needs PLAQOS_REFERENCE_DIR: on 1 and 2 ranks
set(tests $<TARGET_FILE:plaqos-tests>)
set(on_any_grid "--gtest_filter=-*Alone.*:*Reference.*")
plaqos_add_test(one_rank 1 ${tests} --gtest_filter=-*Reference.*:MemoryAlone.*)
plaqos_add_test(flat_memory 1 ${tests} --gtest_filter=MemoryAlone.*)
if(PLAQOS_GPU_SHAPES)
  plaqos_add_test(no_halos 1 ${tests} ${on_any_grid})
endif()
plaqos_add_test(forced_halos 1 ${tests} --force-halos ${on_any_grid})
plaqos_add_test(staged_halos 2 ${tests} --force-halos --staged ${on_any_grid})
foreach(grid 2111 1211 1121 1112 3111 1113 2211 2121 2112 1221 1212 1122 1114)
  string(REGEX REPLACE "(.)(.)(.)(.)" "\\1*\\2*\\3*\\4" product ${grid})
  math(EXPR ranks ${product})
  plaqos_add_test(grid_${grid} ${ranks} ${tests} --grid=${grid} ${on_any_grid})
endforeach()
# Three and four directions split at once, for the kernels that reach corners.
set(kernels Smearing.Hisq* StaggeredHop.Improved* Wilson.EveryAction* Force.AgreesWithOneRank)
list(JOIN kernels : kernels)
foreach(grid 2221 2212 2122 1222)
  plaqos_add_test(grid_${grid} 8 ${tests} --grid=${grid} --gtest_filter=${kernels})
endforeach()
plaqos_add_test(grid_2222 16 ${tests} --grid=2222 --gtest_filter=${kernels})
foreach(ranks 1 2)
  plaqos_add_test(reference_on_${ranks} ${ranks} ${tests} --gtest_filter=*Reference.*)
  set_tests_properties(reference_on_${ranks} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
# The longest go first, so that they run side by side.
set_tests_properties(reference_on_1 one_rank flat_memory PROPERTIES COST 100)
plaqos_add_test(force_reference_on_4 4 ${tests} --gtest_filter=ForceReference.*)
set_tests_properties(force_reference_on_4 PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(faults)
set(preloaded env LD_PRELOAD=$<TARGET_FILE:plaqos-faults>)
plaqos_add_test(two_nodes 4 ${preloaded} NODES=2 ${tests} ${on_any_grid})
plaqos_add_test(unequal_nodes 12 ${preloaded} NODES=5 ${tests} --grid=1126
                --gtest_filter=Groups.FieldsGo*)

add_subdirectory(endings)
function(plaqos_expect_ending name status words)
  plaqos_add_test(ending_${name} 1 ${CMAKE_COMMAND} -D STATUS=${status} -D WORDS=${words}
                  -P ${CMAKE_CURRENT_SOURCE_DIR}/endings/expect.cmake --
                  ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:plaqos-endings> ${name})
endfunction()
plaqos_expect_ending(map_throws 2 "rank 1 failed.*trouble in the map")
plaqos_expect_ending(bad_argument 1 "must cover all sites.*must cover all sites")
plaqos_expect_ending(callers_exception 1 "own trouble")
plaqos_expect_ending(field_outlives_runtime 0 "can only be destroyed")
plaqos_expect_ending(runtime_on_one_rank 0 "plaquette 1")

if(PLAQOS_BUILD_APP)
  set_property(TEST one_rank reference_on_1 APPEND PROPERTY ENVIRONMENT
               PLAQOS_COMMAND=$<TARGET_FILE:plaqos> PLAQOS_MPIEXEC=${MPIEXEC_EXECUTABLE}
               PLAQOS_EXAMPLES=${PROJECT_SOURCE_DIR}/examples
               PLAQOS_FAULTS=$<TARGET_FILE:plaqos-faults>)
endif()
if(PLAQOS_BUILD_EXAMPLES)
  foreach(ranks 1 2 4)
    plaqos_add_test(laplacian_on_${ranks} ${ranks} $<TARGET_FILE:example-laplacian>)
  endforeach()
  set_property(TEST reference_on_1 APPEND PROPERTY ENVIRONMENT
               PLAQOS_OWN_STENCIL=$<TARGET_FILE:example-own-stencil>)
endif()
if(PLAQOS_BUILD_PERF)
  # Benchmarks check their results, so their smallest sizes are run; no time is judged.
  plaqos_add_test(benchmarks_run 1 $<TARGET_FILE:plaqos-perf> --benchmark_filter=/4/)
endif()
if(PLAQOS_BUILD_APP AND PLAQOS_INSTALL AND PROJECT_IS_TOP_LEVEL)
  configure_file(package/settings.cmake.in package/settings.cmake @ONLY)
  foreach(script moved_install subproject)
    plaqos_add_test(package_${script} 1 ${CMAKE_COMMAND} -D BUILD=${PROJECT_BINARY_DIR}
                    -P ${CMAKE_CURRENT_SOURCE_DIR}/package/${script}.cmake)
  endforeach()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set_tests_properties(package_moved_install package_subproject PROPERTIES PROCESSORS ${cores}
                       TIMEOUT 1800)
endif()
