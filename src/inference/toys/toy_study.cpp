#include "inference/toys/toy_study.hpp"

#include "inference/toys/fused_toys.hpp"
#include "inference/toys/wide_toys.hpp"
#include "io/progress.hpp"

namespace cosmobelt {

void require_mocks(const WideModel& model) {
  const Study& study = model.study();
  for (const auto& term : model.likelihood().terms()) {
    const Term::Description& about = term->about();
    const auto fail = [&](const std::string& message) { study.root.at("likelihood").at(about.name).fail(message); };
    if (about.generator == Generator::absent) {
      fail(fmt::format("cannot make mocks; for toys use {}, or keep it and run `profile`", about.substitute));
    }
    if (study.toys > about.max_mocks) {
      fail(fmt::format("has {} simulations for {} toys; lower `toys`, or remove `simulations`", about.max_mocks,
                       study.toys));
    }
  }
}

std::unique_ptr<ToyStudy> ToyStudy::make(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                         ToyEngine& engine, int threads, const fs::path& file) {
  require_mocks(fitter.model());
  const WideModel& model = fitter.model();
  if (model.likelihood().compresses()) {
    auto fused = std::make_unique<FusedToys>(fitter, hypotheses, engine, threads, file);
    if (model.likelihood().is_additive() || !fused->problem()) return fused;
    tell("This survey does not compile accurately enough, so its toys take the wide path");
  }
  if (model.study().minimizer != kernel::Minimizer::lm) {
    model.study()
        .root.at("likelihood")
        .fail("its toys are fitted on the wide model, which has no annealing; use the minimizer `lm`");
  }
  return std::make_unique<WideToys>(model, std::move(hypotheses), threads);
}

Counted ToyStudy::count(std::size_t point, ToyRange range, std::span<const Statistic> statistics) const {
  std::vector<kernel::ToyResult> results(range.end - range.first);
  run(point, range.first, results, {});
  Counted counted{std::vector<PointCounts>(statistics.size())};
  counted.add(statistics, range.first, results);
  return counted;
}

Json ToyStudy::describe() const {
  return {{"path", "wide"}, {"rows", compiled_.view.n_rows}, {"hidden_units", compiled_.view.n_hidden}};
}

bool ToyStudy::leaves_trained_h() const {
  if (!model_.emulator() || !model_.emulator()->limits_h()) return false;
  const std::size_t each = std::min<std::uint64_t>(batch_size(), 1000) / size() + 1;
  std::vector<kernel::ToyResult> results(each);
  std::vector<kernel::ToyPoints> fits(each);
  std::size_t outside = 0;
  for (std::size_t point = 0; point < size(); ++point) {
    run(point, 3 * kFirstPilotToy + point * each, results, fits);
    outside += std::ranges::count_if(fits, [&](const kernel::ToyPoints& fit) {
      return !model_.has_trained_h(compiled_.coordinates(fit.conditional)) ||
             !model_.has_trained_h(compiled_.coordinates(fit.free));
    });
  }
  return 1000 * outside > each * size();
}

void ToyStudy::store(const Objective& objective, std::size_t point, const Refit& fits, kernel::ToyResult& result,
                     kernel::ToyPoints* points) const {
  const Hypothesis& tested = hypotheses_[point];
  const auto& [conditional, free] = fits;
  std::uint32_t flags = conditional.converged && free.converged ? 0 : kernel::kFailed;
  if (model_.space().at_edge(free.y, tested.free)) flags |= kernel::kFreeAtEdge;
  if (model_.space().at_edge(conditional.y, tested.conditional)) flags |= kernel::kConditionalAtEdge;
  result = {(flags & kernel::kFailed) != 0 ? 0 : static_cast<float>(std::max(conditional.chi2 - free.chi2, 0.0)),
            tested.interest < 0 ? estimate_of(objective.evaluate(free.y).derived[0])
                                : static_cast<float>(free.y[tested.interest]),
            static_cast<float>(free.chi2), flags};
  if (points == nullptr) return;
  store_floats(conditional.y, points->conditional);
  store_floats(free.y, points->free);
}

double ToyStudy::value_of(float estimate) const {
  const int p = hypotheses_.front().interest;
  return p < 0 ? compiled_.derived_origin + compiled_.derived_unit * estimate
               : model_.space().coordinates()[p].axis.to_value(estimate);
}

float ToyStudy::estimate_of(double value) const {
  const int p = hypotheses_.front().interest;
  return static_cast<float>(p < 0 ? (value - compiled_.derived_origin) / compiled_.derived_unit
                                  : model_.space().coordinates()[p].axis.to_unit(value));
}

}  // namespace cosmobelt
