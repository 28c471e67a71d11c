#pragma once

namespace cosmobelt {

const char* version();

}  // namespace cosmobelt
