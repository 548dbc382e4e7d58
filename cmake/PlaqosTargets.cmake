# Debian's Kokkos::kokkos leaves out the folder that holds its headers.
add_library(plaqos_kokkos INTERFACE)
target_link_libraries(plaqos_kokkos INTERFACE Kokkos::kokkos)
target_include_directories(plaqos_kokkos SYSTEM INTERFACE ${Kokkos_INCLUDE_DIRS})

function(plaqos_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  if(PLAQOS_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# Gives `target` every source under `folder`. Only files in a `kernels` folder see Kokkos, and so
# nvcc; the rest go to the host compiler, which is ten times quicker.
function(plaqos_add_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  set(kernels "")
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH relative ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    if(relative MATCHES "(^|/)kernels/")
      list(APPEND kernels ${source})
    else()
      target_sources(${target} PRIVATE ${source})
    endif()
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  plaqos_set_warnings(${target})
  if(NOT kernels)
    return()
  endif()

  add_library(${target}_kernels OBJECT ${kernels})
  target_link_libraries(${target}_kernels PRIVATE plaqos_kokkos MPI::MPI_CXX)
  target_include_directories(${target}_kernels PRIVATE
                             $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  if(Kokkos_ENABLE_CUDA)
    # Site arithmetic uses std::array and std::bit_cast on the device.
    target_compile_options(${target}_kernels PRIVATE --expt-relaxed-constexpr)
  elseif(PLAQOS_NATIVE)
    target_compile_options(${target}_kernels PRIVATE -march=native)
  endif()
  plaqos_set_warnings(${target}_kernels)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_kernels>)
  target_link_libraries(${target} PRIVATE $<LINK_ONLY:Kokkos::kokkos>)
endfunction()

# The library of the current folder; further arguments are what its headers need.
function(plaqos_add_layer target)
  add_library(${target} STATIC)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC ${ARGN})
  plaqos_add_sources(${target} src)
endfunction()
