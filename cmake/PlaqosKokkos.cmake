# One name each for Kokkos and Kokkos Kernels, whether from their own releases or from Debian's
# Trilinos. The installed package includes this file too, so it records neither's location.

# Debian's Kokkos::kokkos leaves out the folder that holds its headers.
add_library(plaqos_kokkos INTERFACE IMPORTED)
target_link_libraries(plaqos_kokkos INTERFACE Kokkos::kokkos)
target_include_directories(plaqos_kokkos INTERFACE ${Kokkos_INCLUDE_DIRS})

add_library(plaqos_kokkos_kernels INTERFACE IMPORTED)
if(TARGET Kokkos::kokkoskernels)
  target_link_libraries(plaqos_kokkos_kernels INTERFACE Kokkos::kokkoskernels plaqos_kokkos)
elseif(TARGET Kokkos::kokkoscore)
  message(FATAL_ERROR "The Kokkos Kernels in ${KokkosKernels_DIR} was not built against the Kokkos "
                      "in ${Kokkos_DIR}. Set KokkosKernels_DIR to one that was.")
else()
  target_link_libraries(plaqos_kokkos_kernels INTERFACE trilinos_kokkoskernels plaqos_kokkos)
endif()
