// Stands in for cuda_engine.cu in a build without CUDA.
#include "fit/toy_engine.hpp"

namespace cosmobelt {

CudaEngineOrError make_cuda_engine(int /*turn*/) { return {nullptr, "this build has no CUDA", false}; }

}  // namespace cosmobelt
