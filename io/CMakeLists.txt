find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)

plaqos_add_layer(plaqos_io plaqos_fields)
target_link_libraries(plaqos_io PRIVATE ZLIB::ZLIB pugixml::pugixml)
