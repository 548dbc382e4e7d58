add_executable(plaqos-endings endings.cpp)
target_link_libraries(plaqos-endings PRIVATE plaqos_api)
plaqos_set_warnings(plaqos-endings)
