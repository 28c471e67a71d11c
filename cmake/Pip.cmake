# Under pip, builds with the compilers and libraries of the conda environment that Python comes from, active or not.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sys; print(sys.base_prefix)"
  OUTPUT_VARIABLE environment OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(EXISTS "${environment}/conda-meta")
  list(APPEND CMAKE_PREFIX_PATH "${environment}")
  set(CMAKE_C_COMPILER "${environment}/bin/gcc" CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER "${environment}/bin/g++" CACHE FILEPATH "")
  if(EXISTS "${environment}/cuda/bin/nvcc")
    set(COSMOBELT_CUDA ON CACHE BOOL "")
    set(CMAKE_CUDA_COMPILER "${environment}/cuda/bin/nvcc" CACHE FILEPATH "")
    set(CMAKE_CUDA_HOST_COMPILER "${environment}/cuda/bin/g++" CACHE FILEPATH "")
  endif()
endif()
