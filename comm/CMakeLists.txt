plaqos_add_layer(plaqos_comm plaqos_core MPI::MPI_CXX)
