cmake_minimum_required(VERSION 4.4)
if(SKBUILD)
  include(cmake/Pip.cmake)
endif()
project(cosmobelt VERSION 0.2.0 LANGUAGES C CXX)

option(COSMOBELT_CUDA "Build the CUDA engine; needs nvcc" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "cosmobelt needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_VERSION}; ./run installs it")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(COSMOBELT_CUDA) # before the targets, which take these settings when they are made
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  # Link with the toolkit's folders alone, not with the standard libraries of nvcc's older GCC.
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
endif()

find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xsimd REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/crc.hpp REQUIRED)
include(cmake/LibTorch.cmake)

add_library(cosmobelt_options INTERFACE)
target_include_directories(cosmobelt_options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(cosmobelt_options SYSTEM INTERFACE "${PHILOX_INCLUDE_DIR}" "${BOOST_INCLUDE_DIR}")
target_compile_options(cosmobelt_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>)
include(cmake/Sanitizers.cmake)
include(cmake/Unity.cmake)

# The engine: kernels, batch drivers and the network's forward pass and fit. What the .cu file includes keeps to C++20.
add_library(cosmobelt_engine STATIC src/fit/compiled_file.cpp src/fit/counts.cpp src/fit/cpu_engine.cpp src/io/document.cpp src/io/files.cpp src/simd/choice.cpp)
group_sources_by_directory(cosmobelt_engine)
target_link_libraries(cosmobelt_engine PUBLIC
  cosmobelt_options Eigen3::Eigen fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS} ${torch_libraries})

# The only sources that call LibTorch, so only they are compiled again for another build of it.
set(torch_sources src/theory/network.cpp src/theory/network_fit.cpp)
add_library(cosmobelt_torch OBJECT ${torch_sources})
group_sources_by_directory(cosmobelt_torch)
target_include_directories(cosmobelt_torch SYSTEM BEFORE PRIVATE "${TORCH_INCLUDE_DIR}")
target_link_libraries(cosmobelt_torch PRIVATE cosmobelt_options Eigen3::Eigen fmt::fmt-header-only)
target_sources(cosmobelt_engine PRIVATE $<TARGET_OBJECTS:cosmobelt_torch>)

function(add_kernel_build isa lanes)
  add_library(kernels_${isa} OBJECT src/simd/cpu_kernels.cpp)
  target_link_libraries(kernels_${isa} PRIVATE cosmobelt_options xsimd)
  target_compile_definitions(kernels_${isa} PRIVATE
    COSMOBELT_ISA="${isa}" COSMOBELT_TABLE=kernels_${isa} "COSMOBELT_LANES=${lanes}")
  target_compile_options(kernels_${isa} PRIVATE -O3 -fno-math-errno -ffp-contract=fast ${ARGN})
  target_sources(cosmobelt_engine PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()
add_kernel_build(scalar std::type_identity_t)
add_kernel_build(baseline xsimd::batch)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_kernel_build(avx2 xsimd::batch -march=x86-64-v3)
  add_kernel_build(avx512 xsimd::batch -march=x86-64-v4 -mprefer-vector-width=512)
endif()

if(COSMOBELT_CUDA)
  target_sources(cosmobelt_engine PRIVATE src/fit/cuda_engine.cu)
  target_compile_options(cosmobelt_engine PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
else()
  target_sources(cosmobelt_engine PRIVATE src/fit/no_cuda_engine.cpp)
endif()

add_executable(gpu_check src/cli/gpu_check.cpp)
target_link_libraries(gpu_check PRIVATE cosmobelt_engine)

find_package(Ceres 2.2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_library(CFITSIO_LIBRARY cfitsio REQUIRED)
find_package(HighFive REQUIRED)
find_package(indicators REQUIRED)
find_package(LibArchive REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(yaml-cpp REQUIRED)
include(cmake/Class.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cpp train/*.cpp)
get_target_property(engine_sources cosmobelt_engine SOURCES)
list(REMOVE_ITEM library_sources ${engine_sources} ${torch_sources} src/fit/no_cuda_engine.cpp src/simd/cpu_kernels.cpp src/theory/class_worker.cpp)
list(FILTER library_sources EXCLUDE REGEX "^src/(cli|python)/")
list(FILTER library_sources EXCLUDE REGEX "^src/cluster/")
add_library(cosmobelt_cluster OBJECT src/cluster/ranks.cpp)
target_compile_definitions(cosmobelt_cluster PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(cosmobelt_cluster PRIVATE cosmobelt_engine MPI::MPI_C)

add_library(cosmobelt_library SHARED ${library_sources} $<TARGET_OBJECTS:cosmobelt_cluster>)
set_target_properties(cosmobelt_library PROPERTIES OUTPUT_NAME cosmobelt DEFINE_SYMBOL "")
target_link_options(cosmobelt_library PRIVATE LINKER:-Bsymbolic-functions) # far fewer symbols to look up at start
target_link_libraries(cosmobelt_library
  PUBLIC cosmobelt_engine
  PRIVATE ${CFITSIO_LIBRARY} Ceres::ceres CURL::libcurl HighFive::HighFive indicators::indicators LibArchive::LibArchive $<LINK_ONLY:MPI::MPI_C> OpenSSL::Crypto yaml-cpp::yaml-cpp)
set_source_files_properties(src/inference/version.cpp PROPERTIES COMPILE_DEFINITIONS COSMOBELT_VERSION="${PROJECT_VERSION}")
group_sources_by_directory(cosmobelt_library)

add_library(cosmobelt_program MODULE src/cli/figures.cpp src/cli/program.cpp)
target_link_libraries(cosmobelt_program PRIVATE cosmobelt_library)
set_source_files_properties(src/cli/figures.cpp PROPERTIES COMPILE_DEFINITIONS COSMOBELT_PYTHON="${Python3_EXECUTABLE}")

add_executable(cosmobelt src/cli/arguments.cpp src/cli/main.cpp src/inference/version.cpp)
target_link_libraries(cosmobelt PRIVATE
  cosmobelt_options CLI11::CLI11 Eigen3::Eigen fmt::fmt-header-only nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(cosmobelt PRIVATE COSMOBELT_PROGRAM_MODULE="$<TARGET_FILE_NAME:cosmobelt_program>")
add_dependencies(cosmobelt cosmobelt_program cosmobelt-class)

add_subdirectory(src/python)

add_executable(count_flops EXCLUDE_FROM_ALL benchmarks/count_flops.cpp)
target_link_libraries(count_flops PRIVATE cosmobelt_engine)

# Only so that the linter knows how to read it; a test builds it against the installed library.
add_executable(limits EXCLUDE_FROM_ALL examples/library/limits.cpp)
target_link_libraries(limits PRIVATE cosmobelt_library)

# The programs find these relative to themselves.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/emulators" "${CMAKE_BINARY_DIR}/share/cosmobelt/emulators" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/data/data_sets.yaml" "${CMAKE_BINARY_DIR}/share/cosmobelt/data_sets.yaml" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/python" "${CMAKE_BINARY_DIR}/share/cosmobelt/python" SYMBOLIC)

include(cmake/Install.cmake)

if(NOT SKBUILD)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
