find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(cosmobelt_tests ${test_sources})
target_link_libraries(cosmobelt_tests PRIVATE cosmobelt_library GTest::gtest_main GTest::gmock HighFive::HighFive LibArchive::LibArchive OpenSSL::Crypto)
# Only this file holds paths, so the compiler cache serves the others in any checkout.
set_source_files_properties(support.cpp PROPERTIES
  COMPILE_DEFINITIONS "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")
target_compile_options(cosmobelt_tests PRIVATE -Og)
set_target_properties(cosmobelt_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
# The brute-force reference makes millions of fits.
set_source_files_properties(gaussian_oracle.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(cosmobelt_tests cosmobelt gpu_check)
gtest_discover_tests(cosmobelt_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT "COSMOBELT_CACHE=${CMAKE_BINARY_DIR}/class_cache")

foreach(isa avx2 avx512)
  if(TARGET kernels_${isa})
    add_test(NAME Kernels.${isa}CodeCannotLeakIntoOtherBuilds
      COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/no_shared_symbols.sh" "${CMAKE_NM}" $<TARGET_OBJECTS:kernels_${isa}> ${isa})
  endif()
endforeach()

file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_tests})
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME Python.${name} COMMAND "${PROJECT_SOURCE_DIR}/.env-tests/bin/python" -m pytest -q "${file}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # The longest tests are among these, and should start first.
  set_tests_properties(Python.${name} PROPERTIES COST 10 ENVIRONMENT "COSMOBELT_CACHE=${CMAKE_BINARY_DIR}/class_cache")
endforeach()

# fuzz/run builds these with clang. They are here for the linter.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PRIVATE cosmobelt_library)
