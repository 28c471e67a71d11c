#pragma once

#include "likelihood/term_context.hpp"
#include "model/study.hpp"

namespace cosmobelt {

/// The study's likelihoods and auxiliary measurements. Adds to its params those that are free by default.
Terms load_study_terms(Study& study, TermContext& context);

}  // namespace cosmobelt
