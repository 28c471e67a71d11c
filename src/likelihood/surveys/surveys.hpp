// Planned experiments. Their data are the noiseless ones that the study's truth gives.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

constexpr const char* kCmbSurvey = "cmb_survey";
std::unique_ptr<const Term> load_cmb_survey(const Setting& entry, TermContext& context);

constexpr const char* kBaoSurvey = "bao_survey";
std::unique_ptr<const Term> load_bao_survey(const Setting& entry, TermContext& context);

/// A survey's settings: the entry's own, and for the rest those of the preset that its name selects, if any.
class SurveyKeys {
 public:
  /// `presets` is YAML, by name.
  SurveyKeys(const Setting& entry, const std::string& presets, std::vector<std::string> allowed);

  [[nodiscard]] const Setting* find(const std::string& key) const;
  [[nodiscard]] const Setting& at(const std::string& key) const;

  /// Each of these also records its value in `resolved`.
  double number(const std::string& key, double fallback, double lowest, double highest);

  /// `count` values above zero, or any number of them for 0; one value stands for all.
  Eigen::ArrayXd positives(const std::string& key, Eigen::Index count = 0);

  Json resolved = Json::object();

 private:
  const Setting& entry_;
  Setting preset_;
};

}  // namespace cosmobelt
