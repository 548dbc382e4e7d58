find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(plaqos)
plaqos_add_sources(plaqos src)
target_link_libraries(plaqos PRIVATE plaqos_api CLI11::CLI11 nlohmann_json::nlohmann_json
                                     Threads::Threads)
target_compile_definitions(plaqos PRIVATE PLAQOS_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and the two header libraries are slow to optimise.
target_compile_options(plaqos PRIVATE -O1)
