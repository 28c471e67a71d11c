// Joining outside likelihoods, and their parameters, to a study.
#pragma once

#include "likelihood/term_context.hpp"
#include "model/study.hpp"

namespace cosmobelt {

/// Has `supply` give each likelihood whose `type` is `cobaya` or `python`.
void attach_outside(Study& study,
                    const std::function<std::shared_ptr<const OutsideLikelihood>(const std::string&)>& supply);

/// Names that are neither built in nor in the emulator's `domain` become nuisances, each with an axis of its own.
Study with_outside_params(Study study, const Domain& domain);

/// For a study that has been through that.
std::map<std::string, BoundOutside> bind_outside(const Study& study);

}  // namespace cosmobelt
