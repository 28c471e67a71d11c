// A user's own Gaussian bandpowers, from text files.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

constexpr const char* kUserBandpowers = "gaussian_bandpowers";

std::unique_ptr<const Term> load_user_bandpowers(const Setting& entry, TermContext& context);

}  // namespace cosmobelt
