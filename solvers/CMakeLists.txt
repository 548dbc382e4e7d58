find_package(LAPACK REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h REQUIRED)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas mkl_rt REQUIRED)

plaqos_add_layer(plaqos_solvers plaqos_operators plaqos_io)
target_include_directories(plaqos_solvers SYSTEM PRIVATE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(plaqos_solvers PRIVATE ${LAPACKE_LIBRARY} ${LAPACK_LIBRARIES})
