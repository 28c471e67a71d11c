#include "model/batch.hpp"

#include <fmt/ranges.h>

#include "io/interruption.hpp"
#include "io/parallel.hpp"
#include "io/text.hpp"
#include "theory/expansion.hpp"

namespace cosmobelt {
namespace {

using enum Param;

Eigen::MatrixXd in_chunks(const Eigen::MatrixXd& y, Eigen::Index rows,
                          const std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)>& work) {
  Eigen::MatrixXd results(rows, y.cols());
  parallel_chunks(y.cols(), WideModel::kChunk, 1, [&](Eigen::Index first, Eigen::Index size) {
    results.middleCols(first, size) = work(y.middleCols(first, size));
  });
  return results;
}

std::string describe(const std::map<Param, double>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const auto& [param, value] : values) parts.push_back(fmt::format("{} = {:.8g}", name_of(param), value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

DerivedObjective::DerivedObjective(const WideModel& model) : model_(model) {
  if (model.emulator()) theory_.emplace(*model.emulator(), Likelihood({}).projection(), Device::cpu);
}

Objective DerivedObjective::of(Param param) const {
  const auto evaluate = [this, param](const Eigen::MatrixXd& y) {
    std::vector<Point> points = model_.space().points(y);
    Evaluation result{theory_.value().predict(points, true), Eigen::VectorXd(y.cols())};
    for (Eigen::Index i = 0; i < y.cols(); ++i) result.derived[i] = points[i][param];
    return result;
  };
  return {evaluate, model_.space().coordinate_for(param)};
}

Batches::Batches(const Study& study, const fs::path& data_folder)
    : model_(study, data_folder, Device::cpu), derived_(model_) {
  if (!model_.emulator()) return;
  spectra_.emplace(*model_.emulator(), [](const Spectra& spectra) { return spectra.values; }, Device::cpu);
}

std::vector<Param> Batches::free_params() const {
  const Space& space = model_.space();
  std::vector<Param> params;
  for (int p = 0; p < space.size(); ++p) {
    const Param param = space.coordinates()[p].axis.param;
    if (p == space.pivot() && space.tie()->lower == space.tie()->upper) continue;
    params.push_back(param == ln_A_s_damped ? ln_A_s_1e10 : param);
  }
  return params;
}

Param Batches::param_named(const std::string& name) const {
  const std::vector<Param> free = free_params();
  const auto own = std::ranges::find(free, name, name_of);
  if (own != free.end()) return *own;
  const auto known = find_param(name);
  if (known &&
      (std::ranges::contains(free, *known) || (model_.emulator() && std::ranges::contains(free, pivot_for(*known))))) {
    return *known;
  }
  std::vector<std::string> names;
  std::ranges::transform(free, std::back_inserter(names), name_of);
  throw InputError("'{:.60}' is no free parameter of this model; {}", name, suggest(name, names));
}

Eigen::MatrixXd Batches::locate(const NamedValues& values) const {
  const Space& space = model_.space();
  std::map<int, Param> given;
  std::vector<Param> params;
  for (const auto& [name, array] : values) {
    const Param param = params.emplace_back(param_named(name));
    if (const auto [earlier, is_new] = given.emplace(space.coordinate_for(param), param); !is_new) {
      throw InputError("{} takes the place of {}; give one of them", name, name_of(earlier->second));
    }
    if (!array.allFinite()) throw InputError("{}: holds a value that is not finite", name);
    if (array.size() != values[0].second.size()) throw InputError("{}: give arrays of one length", name);
  }
  for (const Param param : free_params()) {
    if (!given.contains(space.coordinate_for(param))) throw InputError("{} is free; give its value", name_of(param));
  }
  Eigen::MatrixXd y(space.size(), values.empty() ? 1 : values[0].second.size());
  for (Eigen::Index i = 0; i < y.cols(); ++i) {
    check_interruption();
    std::map<Param, double> point;
    for (std::size_t k = 0; k < params.size(); ++k) point[params[k]] = values[k].second[i];
    y.col(i) = locate(point);
  }
  return y;
}

Eigen::VectorXd Batches::locate(const std::map<Param, double>& values) const {
  const Space& space = model_.space();
  const auto& tie = space.tie();
  const auto refuse = [&](const std::string& why) { throw OutsideDomain("at {}: {}", describe(values), why); };
  Eigen::VectorXd y = space.standard();
  const auto place = [&](int p, double value) {
    const Axis& axis = space.coordinates()[p].axis;
    if (!axis.contains(value)) {
      refuse(fmt::format("{} is outside the range {:.6g} to {:.6g} that the emulator and the bounds allow",
                         name_of(axis.param), axis.lower, axis.upper));
    }
    y[p] = std::clamp(axis.to_unit(std::clamp(value, axis.lower, axis.upper)), -1.0, 1.0);
  };
  std::map<Param, double> targets;
  if (tie && tie->lower == tie->upper) targets[tie->param] = tie->lower;
  for (const auto& [param, value] : values) {  // tau_reio is placed by the end of this loop
    if (const int p = space.index_of(param); p >= 0) {
      place(p, value);
    } else if (param != ln_A_s_1e10) {
      targets[param] = value;
    }
  }
  if (const int p = space.index_of(ln_A_s_damped); p >= 0 && values.contains(ln_A_s_1e10)) {
    place(p, values.at(ln_A_s_1e10) - 2 * space.point(y)[tau_reio]);
  }
  if (targets.size() > 1) throw InputError("only one derived parameter can be given or fixed: {}", describe(targets));
  if (space.is_past_slant(y)) refuse(fmt::format("the emulator ends at w0 + wa = {}", kMaxEarlyW));
  for (const auto& [param, value] : targets) {
    if (!solve_pivot(derived_.of(param), value, y)) {
      refuse(fmt::format("the {} that this {} needs is outside the emulator's range", name_of(pivot_for(param)),
                         name_of(param)));
    }
  }
  if (!model_.has_trained_h(y)) refuse("h is outside the emulator's range, or there is almost no dark energy");
  if (tie && tie->lower != tie->upper) {
    const double value = derived_.of(tie->param).evaluate(y).derived[0];
    if (const double rounding = 1e-9 * std::abs(value);
        value < tie->lower - rounding || value > tie->upper + rounding) {
      refuse(fmt::format("{} is outside its bounds", name_of(tie->param)));
    }
  }
  return y;
}

Eigen::MatrixXd Batches::chi2(const Eigen::MatrixXd& y) const {
  const Likelihood& likelihood = model_.likelihood();
  if (likelihood.terms().empty()) model_.study().root.fail("has no chi2; add a likelihood or a measured parameter");
  return in_chunks(y, std::ssize(likelihood.terms()), [&](const Eigen::MatrixXd& chunk) {
    const Eigen::MatrixXd predictions = model_.evaluate(chunk).prediction;
    Eigen::MatrixXd terms(likelihood.terms().size(), chunk.cols());
    for (Eigen::Index i = 0; i < chunk.cols(); ++i) {
      terms.col(i) = likelihood.chi2_by_term(likelihood.data(), predictions.col(i));
    }
    return terms;
  });
}

const Emulator& Batches::emulator_for(const char* what) const {
  if (!model_.emulator()) {
    model_.study().root.at("theory").fail(
        fmt::format("`background` gives no {}; use the emulator `base` or `mnu`", what));
  }
  return *model_.emulator();
}

Eigen::MatrixXd Batches::spectra(const Eigen::MatrixXd& y) const {
  const Eigen::Index rows = Eigen::Index{kSpectrumCount} * (emulator_for("spectra").nodes.back() + 1);
  return in_chunks(y, rows, [&](const Eigen::MatrixXd& chunk) {
    std::vector<Point> points = model_.space().points(chunk);
    return spectra_->predict(points, false);
  });
}

Eigen::MatrixXd Batches::distances(const Eigen::MatrixXd& y, const Eigen::VectorXd& redshifts) const {
  const Neutrinos& neutrinos = emulator_for("absolute distances").class_model.neutrinos;
  require_redshifts(redshifts);
  Eigen::MatrixXd results(2 * redshifts.size(), y.cols());
  for (Eigen::Index i = 0; const Point& point : model_.points(y, 1)) {
    results.col(i++) = expansion_at(redshifts, point, neutrinos);
  }
  return results;
}

}  // namespace cosmobelt
