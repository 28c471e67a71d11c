#include "inference/version.hpp"

namespace cosmobelt {

const char* version() { return COSMOBELT_VERSION; }

}  // namespace cosmobelt
