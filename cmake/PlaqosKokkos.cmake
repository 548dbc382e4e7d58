# Makes Debian's Kokkos and Kokkos Kernels, which come from Trilinos, look like their own releases.
# The installed package includes this file too.

add_library(plaqos_kokkos_kernels INTERFACE IMPORTED)
if(TARGET Kokkos::kokkoskernels)
  target_link_libraries(plaqos_kokkos_kernels INTERFACE Kokkos::kokkoskernels Kokkos::kokkos)
elseif(TARGET Kokkos::kokkoscore)
  message(FATAL_ERROR "The Kokkos Kernels in ${KokkosKernels_DIR} was not built against the Kokkos "
                      "in ${Kokkos_DIR}. Set KokkosKernels_DIR to one that was.")
else()
  # As it comes, this names a folder that does not exist in place of the one with the headers.
  set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
  target_link_libraries(plaqos_kokkos_kernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
endif()
