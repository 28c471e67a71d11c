// Tables of an emulator's accuracy, for standard output.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

std::string format_verification(const Json& summary);
std::string format_card(const Json& card, const fs::path& output);

}  // namespace cosmobelt
