# What the scripts in this folder share. They run as `cmake -D BUILD=<Plaqos's build folder> -P`.

include(${BUILD}/tests/package/settings.cmake)
get_filename_component(script ${CMAKE_SCRIPT_MODE_FILE} NAME_WE)
set(scratch ${BUILD}/tests/package/${script})
file(REMOVE_RECURSE ${scratch})
file(MAKE_DIRECTORY ${scratch})
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

# Runs a command in the scratch folder, and leaves what it prints in `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${scratch} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} ended with ${status}:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(build_project source folder target)
  run(${CMAKE_COMMAND} -S ${source} -B ${folder} ${toolchain} ${ARGN})
  run(${CMAKE_COMMAND} --build ${folder} --target ${target} --parallel ${cores})
endfunction()

# The program `first` must print the command's correlator, alone and on two ranks.
function(check_first program)
  run(${BUILD}/bin/plaqos generate --dims 4,4,4,8 --sweeps 5 -o gauge --overwrite)
  run(${BUILD}/bin/plaqos propagator --gauge gauge --mass 0.05)
  string(REGEX MATCHALL "\n +[0-9]+  [^\n]+" lines "${output}")
  list(TRANSFORM lines REPLACE ".* ([0-9]\\.[0-9][0-9][0-9][0-9][0-9])[0-9]*(e.*)" "\\1[0-9]+\\2\n")
  string(JOIN "" expected ${lines})
  string(REPLACE "e+" "e\\+" expected "${expected}")
  foreach(launcher "" "${on_two_ranks}")
    run(${launcher} ${program} gauge)
    if(NOT lines OR NOT output MATCHES "^${expected}$")
      message(FATAL_ERROR "${launcher} ${program} printed\n${output}and not\n${expected}")
    endif()
  endforeach()
endfunction()
