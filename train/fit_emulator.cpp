#include "train/fit_emulator.hpp"

#include "io/progress.hpp"
#include "theory/network_fit.hpp"
#include "train/interpolation.hpp"
#include "train/leverage.hpp"

namespace cosmobelt {
namespace {

constexpr std::size_t kEnoughRuns = 200;  // for a network alone
constexpr Penalties kPenalties{.output = 1e-10, .hidden = 1e-6};

Network fit_block(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& outputs, const Eigen::MatrixXd& whitened,
                  const Eigen::VectorXd& weights, int width, Device device) {
  NetworkFitter fitter(inputs, compress(whitened, weights), weights, kPenalties, device);
  fitter.widen(width);
  fitter.improve(300, 0);
  return fitter.network(outputs);
}

Network fit_blocks(const Targets& targets, const Eigen::MatrixXd& inputs, const Eigen::VectorXd& weights,
                   Device device) {
  const auto& [blocks, outputs, whitened] = targets;
  const Eigen::Index affine = inputs.rows() + 1;
  Eigen::Index total = 0;
  for (const Block& block : blocks) total += block.width;
  Network network{Eigen::MatrixXd(total, affine), Eigen::MatrixXd::Zero(outputs.rows(), affine + total)};
  for (Eigen::Index first = 0; const auto& [width, rows] : blocks) {
    const Network part = fit_block(inputs, outputs(rows, Eigen::placeholders::all),
                                   whitened(rows, Eigen::placeholders::all), weights, width, device);
    network.hidden.middleRows(first, width) = part.hidden;
    network.output(rows, Eigen::seqN(0, affine)) = part.output.leftCols(affine);
    network.output(rows, Eigen::seqN(affine + first, width)) = part.output.rightCols(width);
    first += width;
  }
  return network;
}

}  // namespace

std::vector<TrainingRun> select_runs(std::vector<TrainingRun> runs, const Domain& domain, bool held_out) {
  std::erase_if(runs, [&](const TrainingRun& run) {
    const auto is_input = [&](const auto& entry) { return find_axis(domain, entry.first) != nullptr; };
    return run.held_out != held_out || !contains(domain, run.point) ||
           !std::ranges::all_of(run.point.custom(), is_input);
  });
  return runs;
}

FittedEmulator fit_emulator(const Recipe& recipe, const TrainingSet& set, const std::vector<TrainingRun>& borrowed) {
  std::vector<TrainingRun> runs = set.runs;
  runs.append_range(borrowed);
  runs = select_runs(std::move(runs), recipe.domain, false);
  for (std::vector<Point> outliers;;) {
    Emulator emulator{set.class_model, set.class_version, recipe.domain, recipe.hubble, {}, set.nodes};
    if (find_axis(recipe.domain, Param::wa) != nullptr) {
      emulator.dark_energy_redshifts = {0, 1, 2.5, 10, Emulator::kRecombination};
    }
    const Eigen::VectorXd weights = Eigen::VectorXd::NullaryExpr(
        std::ssize(runs), [&](Eigen::Index i) { return recipe.weight_of(runs[i].region); });
    fit_background(runs, weights, emulator);
    std::vector<Point> points;
    points.reserve(runs.size());
    for (const TrainingRun& run : runs) points.push_back(smoothed_point(emulator, run));
    const Eigen::MatrixXd inputs = emulator.inputs(points);
    const Targets targets = set.class_model.gives_tensors() ? tensor_targets(recipe, set.nodes, runs)
                                                            : scalar_targets(recipe, emulator, scalar_outputs(runs));
    auto found = outliers.empty() ? find_outliers(inputs, targets.whitened, weights) : std::vector<Eigen::Index>();
    if (found.empty()) {
      tell(fmt::format("Fitting the network to {} runs", runs.size()));
      Eigen::MatrixXd at = inputs;
      Eigen::VectorXd by = weights;
      const bool are_few = runs.size() < kEnoughRuns && !set.class_model.gives_tensors();
      const Targets taught = are_few ? interpolated_targets(recipe, emulator, scalar_outputs(runs), at, by) : targets;
      emulator.network = fit_blocks(taught, at, by, recipe.device);
      return {emulator, runs.size(), outliers, features_of(emulator.network, inputs) * weights.asDiagonal()};
    }
    std::ranges::sort(found, std::greater());
    for (const Eigen::Index i : found) {
      outliers.push_back(runs[i].point);
      runs.erase(runs.begin() + i);
    }
  }
}

}  // namespace cosmobelt
