#include "model/study_outside.hpp"

#include "io/text.hpp"
#include "likelihood/outside.hpp"
#include "likelihood/user_files.hpp"

namespace cosmobelt {
namespace {

bool is_outside(const Setting& entry) {
  const Setting* type = entry.find("type");
  return type != nullptr && (lower_case(type->text()) == kCobayaType || lower_case(type->text()) == kPythonType);
}

/// The study was read before it was known whose parameter this is.
void rename(Study& study, Param from, Param to) {
  const auto in = [&](auto& entries) {
    for (auto& entry : entries) entry.param = entry.param == from ? to : entry.param;
  };
  in(study.params);
  in(study.interests);
  in(study.null_point);
  for (auto& truth : study.truths) in(truth);
}

/// Whatever the study says of a parameter comes first, and then what the earliest likelihood says.
void apply_defaults(Study& study, Param param, const OutsideParam& usual, const Setting& entry) {
  if (!usual.fixed && !usual.measured && usual.lower == -kInfinity && usual.upper == kInfinity) return;
  ParamSpec& spec = adopt_usual(study, {param, usual.lower, usual.upper, usual.fixed}, entry);
  if (!spec.fixed && !usual.fixed && std::exchange(spec.usual_measurement, false)) spec.measured = usual.measured;
}

/// Where a measured parameter has no bound, its axis ends so far out that a fit which gets there is reported.
Axis own_axis(const Study& study, Param param, const OutsideParam& usual, const Setting& entry) {
  constexpr double kSigmas = 20;
  const ParamSpec* spec = find_spec(study.params, param);
  if (spec != nullptr && spec->fixed) {
    return {.param = param, .lower = *spec->fixed, .upper = *spec->fixed, .standard = *spec->fixed};
  }
  if (spec == nullptr || (!spec->measured && !std::isfinite(spec->upper - spec->lower))) {
    (spec != nullptr ? spec->place : entry)
        .fail(
            fmt::format("{0} takes the parameter {1}; under params, give {1} a number, a min and a max, or a measured "
                        "value and its sigma",
                        entry.key(), usual.name));
  }
  Axis axis{param, spec->lower, spec->upper};
  double centre = (axis.lower + axis.upper) / 2;
  if (spec->measured) {
    centre = std::clamp(spec->measured->value, axis.lower, axis.upper);
    if (std::isinf(axis.lower)) axis.lower = centre - kSigmas * spec->measured->sigma;
    if (std::isinf(axis.upper)) axis.upper = centre + kSigmas * spec->measured->sigma;
  }
  axis.standard = usual.start && axis.contains(*usual.start) ? *usual.start : centre;
  return axis;
}

}  // namespace

void attach_outside(Study& study,
                    const std::function<std::shared_ptr<const OutsideLikelihood>(const std::string&)>& supply) {
  for (const Setting& entry : study.likelihoods) {
    if (is_outside(entry)) study.outside[entry.key()] = supply(entry.key());
  }
}

Study with_outside_params(Study study, const Domain& domain) {
  std::vector<std::tuple<Param, const OutsideParam*, const Setting*>> own;
  for (const Setting& entry : study.likelihoods) {
    if (!is_outside(entry)) continue;
    if (!study.outside.contains(entry.key())) fail_without_python(entry);
    for (const OutsideParam& usual : study.outside.at(entry.key())->params) {
      const auto known = find_param_by_label(usual.name);
      Param param = known ? *known : custom_param(usual.name);
      if (!known && find_axis(domain, param) == nullptr) {
        const Param nuisance = nuisance_param(usual.name);
        rename(study, std::exchange(param, nuisance), nuisance);
        own.emplace_back(param, &usual, &entry);
      }
      apply_defaults(study, param, usual, entry);
    }
  }
  study.outside_axes.clear();
  for (const auto& [param, usual, entry] : own) {
    if (find_axis(study.outside_axes, param) != nullptr) continue;
    study.outside_axes.push_back(own_axis(study, param, *usual, *entry));
  }
  return study;
}

std::map<std::string, BoundOutside> bind_outside(const Study& study) {
  std::map<std::string, BoundOutside> bound;
  for (const auto& [name, outside] : study.outside) {
    bound[name].first = outside;
    for (const OutsideParam& usual : outside->params) {
      const auto known = find_param_by_label(usual.name);
      const auto own =
          std::ranges::find(study.outside_axes, usual.name, [](const Axis& a) { return name_of(a.param); });
      bound[name].second.push_back(known                             ? *known
                                   : own != study.outside_axes.end() ? own->param
                                                                     : custom_param(usual.name));
    }
  }
  return bound;
}

}  // namespace cosmobelt
