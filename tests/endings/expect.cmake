# cmake -D STATUS=<n> -D WORDS=<text> -P expect.cmake -- COMMAND...: it must end so, and say that.
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE ${last})
  list(APPEND arguments "${CMAKE_ARGV${i}}")
endforeach()
list(FIND arguments -- dashes)
math(EXPR first "${dashes} + 1")
list(SUBLIST arguments ${first} -1 command)

execute_process(COMMAND ${command} TIMEOUT 60 RESULT_VARIABLE status OUTPUT_VARIABLE said
                ERROR_VARIABLE said)
if(NOT status STREQUAL STATUS OR NOT said MATCHES "${WORDS}")
  message(FATAL_ERROR "Expected status ${STATUS} and '${WORDS}', but got ${status} and:\n${said}")
endif()
