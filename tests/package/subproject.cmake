# The source package works under add_subdirectory and, from a git URL, under FetchContent. Only the
# user's file is compiled; with -D WHOLE=ON the library is too, and the program runs.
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
foreach(way SOURCE=${unpacked} REPOSITORY=file://${unpacked})
  string(REGEX MATCH "^[A-Z]+" folder ${way})
  build_project(${unpacked}/tests/package/subproject ${folder} user_file -D${way} ${absent}
                ${dependencies})
  if(WHOLE)
    run(${CMAKE_COMMAND} --build ${folder} --parallel ${cores})
    check_first(${folder}/first)
  endif()
endforeach()
