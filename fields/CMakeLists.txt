find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)

plaqos_add_layer(plaqos_fields plaqos_comm)
target_link_libraries(plaqos_fields PRIVATE ZLIB::ZLIB pugixml::pugixml)
