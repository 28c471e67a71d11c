# Compiles the sources of each directory of a target as one translation unit. Every source instantiates the same Eigen,
# fmt and JSON templates, which costs more than its own code. Names in anonymous namespaces must differ within a
# directory.
set(CMAKE_UNITY_BUILD_RELOCATABLE ON) # relative includes, which the compiler cache can match in any checkout
function(group_sources_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()
