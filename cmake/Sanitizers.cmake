# Our own code only: CLASS leaks, and runs in a process of its own.
option(COSMOBELT_SANITIZE "Check addresses, undefined behaviour and assertions at run time" OFF)
if(COSMOBELT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(cosmobelt_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-O1;-g1;-fno-omit-frame-pointer;-UNDEBUG>")
  # Under the sanitizer Eigen would allocate in another way than the installed Ceres frees.
  target_compile_definitions(cosmobelt_options INTERFACE _GLIBCXX_ASSERTIONS EIGEN_MALLOC_ALREADY_ALIGNED=1)
  target_link_options(cosmobelt_options INTERFACE ${sanitizers})
endif()
