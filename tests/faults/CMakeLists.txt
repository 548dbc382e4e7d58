add_library(plaqos-faults MODULE faults.cpp)
target_link_libraries(plaqos-faults PRIVATE MPI::MPI_CXX)
plaqos_set_warnings(plaqos-faults)
