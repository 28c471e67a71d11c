// What the simulated surveys of a study omit, which a reader of its forecast has to know.
#pragma once

#include <string>
#include <vector>

namespace cosmobelt {

class WideModel;

/// Complete sentences, restricted to the omissions that affect the study's free parameters. Empty without a survey.
std::vector<std::string> list_survey_limitations(const WideModel& model);

}  // namespace cosmobelt
