# The CUDA compiler, in an environment of its own because it accepts no GCC past 15. That GCC compiles only the .cu file.
channels: [conda-forge]
dependencies:
  - cuda-nvcc-impl=13.0
  - cuda-cudart-static=13.0
  - gxx=15
  - gcc=15
