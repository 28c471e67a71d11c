# An installed tree can be moved: its parts find each other by relative paths. In a wheel it lies inside the package.
set(share share/cosmobelt)
if(SKBUILD)
  set(package .)
  set(package_to_lib lib)
else()
  set(package ${share}/python/cosmobelt)
  set(package_to_lib ../../../../lib)
endif()
# In the build folder too, where CMake would pad the path with empty entries, which mean the user's current folder.
set_target_properties(cosmobelt_program PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(cosmobelt_python PROPERTIES INSTALL_RPATH "$ORIGIN/${package_to_lib}")
set_target_properties(cosmobelt cosmobelt_program cosmobelt_library cosmobelt_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS cosmobelt cosmobelt_program cosmobelt_library RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS cosmobelt_python DESTINATION ${package})
install(DIRECTORY src/python/cosmobelt DESTINATION ${share}/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY emulators examples DESTINATION ${share} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY train/recipes train/sets DESTINATION ${share}/train) # `train STUDY` starts from these
install(FILES src/data/data_sets.yaml LICENSE DESTINATION ${share})
if(SKBUILD)
  return()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cosmobeltConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/cosmobeltConfig.cmake "${PROJECT_BINARY_DIR}/cosmobeltConfigVersion.cmake" DESTINATION lib/cmake/cosmobelt)
foreach(header IN ITEMS kernels/views.hpp train/train.hpp src/cosmobelt.hpp src/inference/commands/commands.hpp
    src/inference/commands/options.hpp src/io/document.hpp src/io/error.hpp src/io/files.hpp src/report/report.hpp)
  string(REGEX REPLACE "^src/" "" name "${header}")
  install(FILES "${header}" DESTINATION include/cosmobelt RENAME "${name}")
endforeach()
