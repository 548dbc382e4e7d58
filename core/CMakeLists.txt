find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

plaqos_add_layer(plaqos_core)
target_include_directories(plaqos_core SYSTEM PUBLIC $<BUILD_INTERFACE:${RANDOM123_INCLUDE_DIR}>)
if(PLAQOS_GPU_SHAPES)
  target_compile_definitions(plaqos_core PUBLIC PLAQOS_GPU_SHAPES)
endif()
