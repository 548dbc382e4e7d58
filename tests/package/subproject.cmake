# A separate project takes the source package from a git URL, builds it and runs the main job. That
# build is then installed, and a second project finds it there.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackSourceConfig.cmake)
file(ARCHIVE_EXTRACT INPUT ${scratch}/${package_name}.tar.gz DESTINATION ${scratch})
set(unpacked ${scratch}/${package_name})
file(GLOB_RECURSE strays ${unpacked}/CMakeCache.txt ${unpacked}/.git ${unpacked}/HEAD)
if(strays)
  message(FATAL_ERROR "The source package holds ${strays}")
endif()

set(git git -C ${unpacked} -c user.name=test -c user.email=test -c commit.gpgsign=false)
run(${git} init --initial-branch main)
run(${git} add .)
run(${git} commit --message test)

set(absent benchmark CLI11 Eigen3 GTest nlohmann_json)
list(TRANSFORM absent REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")
set(project ${unpacked}/tests/package/subproject)

# FetchContent ends in add_subdirectory, so one of the two need not build the library again.
build_project(${project} added user_file -DSOURCE=${unpacked} ${absent} ${dependencies})
# A build type that CMake does not know has no flags, and builds soonest.
build_project(${project} fetched all -DREPOSITORY=file://${unpacked} -DPLAQOS_INSTALL=ON
              -DCMAKE_BUILD_TYPE=Unoptimised ${absent} ${dependencies})
check_first(fetched/first)

run(${CMAKE_COMMAND} --install fetched --prefix ${scratch}/installed)
build_project(${unpacked}/examples/first first all -DCMAKE_PREFIX_PATH=${scratch}/installed)
check_first(first/first)
