find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

plaqos_add_layer(plaqos_core)
target_include_directories(plaqos_core SYSTEM PUBLIC $<BUILD_INTERFACE:${RANDOM123_INCLUDE_DIR}>)
