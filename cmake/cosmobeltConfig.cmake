# find_package(cosmobelt) gives the target cosmobelt::cosmobelt.
include(CMakeFindDependencyMacro)
find_dependency(Eigen3)
find_dependency(fmt)
find_dependency(nlohmann_json)

if(NOT TARGET cosmobelt::cosmobelt)
  get_filename_component(cosmobelt_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(cosmobelt::cosmobelt SHARED IMPORTED)
  set_target_properties(cosmobelt::cosmobelt PROPERTIES
    IMPORTED_LOCATION "${cosmobelt_PREFIX}/lib/libcosmobelt.so"
    INTERFACE_COMPILE_FEATURES cxx_std_23
    INTERFACE_INCLUDE_DIRECTORIES "${cosmobelt_PREFIX}/include/cosmobelt"
    INTERFACE_LINK_LIBRARIES "Eigen3::Eigen;fmt::fmt-header-only;nlohmann_json::nlohmann_json")
endif()
