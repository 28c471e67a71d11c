# Sets TORCH_INCLUDE_DIR, PHILOX_INCLUDE_DIR and torch_libraries. Add LibTorch's prefix (for pip's PyTorch, its `torch`
# folder) to CMAKE_PREFIX_PATH. TorchConfig.cmake is not used: for a CUDA build it demands a whole
# toolkit and takes over the CUDA flags, though we only call ATen from C++.
find_path(TORCH_INCLUDE_DIR ATen/core/Tensor.h REQUIRED)
find_path(PHILOX_INCLUDE_DIR ATen/core/PhiloxRNGEngine.h REQUIRED) # header-only
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(TORCH_C10_LIBRARY c10 REQUIRED)
find_library(TORCH_CUDA_LIBRARY torch_cuda)
set(torch_libraries "${TORCH_CPU_LIBRARY}" "${TORCH_C10_LIBRARY}")
if(TORCH_CUDA_LIBRARY)
  # It registers its kernels when it is loaded, so it must stay although no symbol refers to it.
  list(APPEND torch_libraries "-Wl,--push-state,--no-as-needed" "${TORCH_CUDA_LIBRARY}" "-Wl,--pop-state")
endif()
