#include "fit/compiled_file.hpp"

#include "io/document_loader.hpp"

namespace cosmobelt {
namespace {

/// The kernels index their arrays by these numbers, unchecked.
void check_indices(const kernel::Model& view, const std::vector<kernel::ToyJob>& jobs) {
  const auto within = [](int value, int lowest, int highest) {
    require_consistent(value >= lowest && value <= highest);
  };
  within(view.n_params, 1, kernel::kMaxParams);
  within(view.n_hidden, 0, kernel::kMaxHidden);
  within(view.n_rows, 1, kernel::kMaxRows);
  within(view.n_scales, 1, kernel::kMaxScales);
  within(view.pivot, -1, view.n_params - 1);
  within(*reinterpret_cast<const std::uint8_t*>(&view.is_sky), 0, 1);
  for (const int scale : view.scale_of) within(scale, 0, view.n_scales - 1);
  require_consistent(!jobs.empty());
  for (const kernel::ToyJob& job : jobs) {
    within(job.interest, -1, view.n_params - 1);
    within(job.sky.count, 0, kernel::kMaxSkyDraws);
    within(job.schedule.chains, 1, 100);
    within(job.schedule.steps, 1, 100'000);
    for (const kernel::Problem* problem : {&job.conditional, &job.free}) {
      within(problem->n_scouts, 1, kernel::kMaxScouts);
    }
  }
}

Eigen::VectorXd vector_from_json(const Json& stored) {
  const Eigen::MatrixXd column = matrix_from_json(stored);
  require_consistent(column.cols() == 1);
  return column;
}

CompiledFile compiled_from_json(const Json& stored) {
  const auto views = from_bytes<kernel::Model>(stored.at("model"));
  auto jobs = from_bytes<kernel::ToyJob>(stored.at("jobs"));
  require_consistent(views.size() == 1);
  check_indices(views.front(), jobs);
  CompiledModel model{.view = views.front(),
                      .basis = matrix_from_json(stored.at("basis")),
                      .origin = vector_from_json(stored.at("origin")),
                      .sky_reference = vector_from_json(stored.at("sky_reference")),
                      .sky_floor = stored.at("sky_floor"),
                      .derived_origin = stored.at("derived_origin"),
                      .derived_unit = stored.at("derived_unit")};
  require_consistent(model.basis.cols() == model.view.n_rows && model.basis.rows() == model.origin.size() &&
                     model.sky_reference.size() == (model.view.is_sky ? model.origin.size() - 1 : 0));
  const int valley = stored_integer(stored.at("valley"), -1, model.view.n_params - 1);
  Network wide = Network::from_json(stored.at("wide"));
  require_consistent(wide.output.size() == 0 || wide.is_sound());
  return {std::move(model), std::move(jobs), stored.at("max_error"), std::move(wide), valley};
}

}  // namespace

void CompiledFile::save(const fs::path& file) const {
  write_document(file, kFormat,
                 {{"model", to_bytes(std::span(&model.view, 1))},
                  {"jobs", to_bytes(std::span(jobs))},
                  {"basis", matrix_to_json(model.basis)},
                  {"origin", matrix_to_json(model.origin)},
                  {"sky_reference", matrix_to_json(model.sky_reference)},
                  {"sky_floor", model.sky_floor},
                  {"derived_origin", model.derived_origin},
                  {"derived_unit", model.derived_unit},
                  {"max_error", max_error},
                  {"wide", wide.to_json()},
                  {"valley", valley}});
}

CompiledFile CompiledFile::load(const fs::path& file) { return load_document(file, kFormat, compiled_from_json); }

}  // namespace cosmobelt
