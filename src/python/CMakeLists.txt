# The extension module cosmobelt._core. With links to the sources it makes an importable package in python/.
if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE "${Python3_EXECUTABLE}")
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(cosmobelt_python NB_SUPPRESS_WARNINGS NOMINSIZE ${binding_sources})
group_sources_by_directory(cosmobelt_python)
set(package_dir "${PROJECT_BINARY_DIR}/python/cosmobelt")
set_target_properties(cosmobelt_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package_dir}")
target_link_libraries(cosmobelt_python PRIVATE cosmobelt_library)
# Variables in our headers, such as the token that Ctrl-C sets, must be the library's own.
set_target_properties(cosmobelt_python PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(cosmobelt_python cosmobelt-class)

file(MAKE_DIRECTORY "${package_dir}")
file(GLOB package_files CONFIGURE_DEPENDS cosmobelt/*.py cosmobelt/*.pyi cosmobelt/py.typed cosmobelt/plots)
foreach(file IN LISTS package_files)
  get_filename_component(name "${file}" NAME)
  file(CREATE_LINK "${file}" "${package_dir}/${name}" SYMBOLIC)
endforeach()
