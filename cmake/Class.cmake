# Builds the CLASS workers: one from the authors' `classy` source package, and one for each fork.
set(class_release 3.3.4.0)
set(class_sha256 9696ae51ac759315cee62ba1fe223f2a6bc0c89eff8ee542c02fbb6597a37fff)

set(release_dir "${CMAKE_BINARY_DIR}/classy-${class_release}")
if(NOT EXISTS "${release_dir}/unpacked")
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -I -m pip download --quiet --no-deps --no-binary classy
            --dest "${CMAKE_BINARY_DIR}" "classy==${class_release}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(SHA256 "${release_dir}.tar.gz" found_sha256)
  if(NOT found_sha256 STREQUAL class_sha256)
    message(FATAL_ERROR "${release_dir}.tar.gz is not the pinned CLASS release; delete it and try again")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${release_dir}.tar.gz" DESTINATION "${CMAKE_BINARY_DIR}")
  file(TOUCH "${release_dir}/unpacked")
endif()

# Makes bin/cosmobelt-NAME, and share/cosmobelt/NAME for its data.
function(add_class_worker name class_dir)
  set(class_folders source tools external/HyRec2020 external/RecfastCLASS external/heating external/Halofit external/HMcode)
  list(TRANSFORM class_folders PREPEND "${class_dir}/")
  list(TRANSFORM class_folders APPEND "/*.c" OUTPUT_VARIABLE class_patterns)
  file(GLOB class_sources ${class_patterns})
  list(FILTER class_sources EXCLUDE REGEX "/hyrec\\.c$")

  # The Makefile names the files that are C++ in spite of their ending.
  file(READ "${class_dir}/Makefile" class_makefile)
  foreach(source IN LISTS class_sources)
    get_filename_component(stem "${source}" NAME_WE)
    if(class_makefile MATCHES " ${stem}\\.opp")
      set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-fpermissive")
    endif()
  endforeach()

  add_library(${name} STATIC ${class_sources})
  set_target_properties(${name} PROPERTIES CXX_STANDARD 11 C_STANDARD 11)
  target_include_directories(${name} SYSTEM PUBLIC "${class_dir}/include" ${class_folders})
  target_compile_definitions(${name} PUBLIC HYREC)
  target_compile_options(${name} PRIVATE -w -O3)
  target_link_libraries(${name} PUBLIC Threads::Threads m)

  # The version that cards, summaries and cache keys carry. The hash tells a fork from the release.
  file(GLOB class_headers "${class_dir}/include/*.h")
  set(class_hashes "")
  foreach(source IN LISTS class_sources class_headers)
    file(SHA256 "${source}" hash)
    string(APPEND class_hashes "${hash}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${class_sources} ${class_headers})
  string(SHA256 class_hash "${class_hashes}")
  string(SUBSTRING "${class_hash}" 0 8 class_hash)
  file(STRINGS "${class_dir}/include/common.h" class_version REGEX "define _VERSION_")
  string(REGEX REPLACE ".*\"v?([^\"]*)\".*" "\\1+${class_hash}" class_version "${class_version}")

  add_executable(cosmobelt-${name} src/theory/class_worker.cpp)
  target_include_directories(cosmobelt-${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_compile_definitions(cosmobelt-${name} PRIVATE COSMOBELT_CLASS_VERSION="${class_version}")
  target_link_libraries(cosmobelt-${name} PRIVATE ${name} nlohmann_json::nlohmann_json)
  file(CREATE_LINK "${class_dir}" "${CMAKE_BINARY_DIR}/share/cosmobelt/${name}" SYMBOLIC)
  install(TARGETS cosmobelt-${name} DESTINATION bin OPTIONAL)
  install(DIRECTORY "${class_dir}/external" DESTINATION share/cosmobelt/${name} REGEX "\\.[cho]$|/distortions$" EXCLUDE)
endfunction()

file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/share/cosmobelt")
add_class_worker(class "${release_dir}")

# A fork is a link, forks/NAME in the build folder, to a source tree of CLASS 3.3 or later.
file(GLOB forks CONFIGURE_DEPENDS "${CMAKE_BINARY_DIR}/forks/*")
foreach(fork IN LISTS forks)
  get_filename_component(name "${fork}" NAME)
  if(EXISTS "${fork}/include/class.h")
    add_class_worker(class-${name} "${fork}")
    set_target_properties(class-${name} cosmobelt-class-${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
