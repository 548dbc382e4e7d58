cmake_minimum_required(VERSION 3.25)
project(First LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # as Kokkos requires

find_package(Plaqos REQUIRED)

add_executable(first first.cpp)
target_link_libraries(first PRIVATE Plaqos::plaqos)
