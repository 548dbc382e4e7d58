# What `cmake --install` adds to the layers' libraries and headers, and the target package_source.

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Plaqos)
set_target_properties(plaqos_library PROPERTIES EXPORT_NAME plaqos)
install(TARGETS plaqos_library EXPORT Plaqos)
install(EXPORT Plaqos NAMESPACE Plaqos:: FILE PlaqosExports.cmake DESTINATION ${package_dir})

include(CMakePackageConfigHelpers)
configure_file(cmake/PlaqosConfig.cmake.in package/PlaqosConfig.cmake @ONLY)
write_basic_package_version_file(package/PlaqosConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/PlaqosKokkos.cmake ${PROJECT_BINARY_DIR}/package/PlaqosConfig.cmake
              ${PROJECT_BINARY_DIR}/package/PlaqosConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(PLAQOS_BUILD_APP)
  set_target_properties(plaqos PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS plaqos)
endif()

if(PROJECT_IS_TOP_LEVEL)
  # CPack matches whole paths, so each pattern starts with the folder, taken literally.
  string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" source "${PROJECT_SOURCE_DIR}")
  string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" binary "${PROJECT_BINARY_DIR}")
  set(CPACK_SOURCE_IGNORE_FILES
      "^${binary}/" "^${source}/(build[^/]*/|\\.[^/]*/|\\.git$|CMakeUserPresets)")
  set(CPACK_SOURCE_PACKAGE_FILE_NAME plaqos-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
