#include "likelihood/distances/gaussian_data.hpp"

#include "io/table.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/user_files.hpp"

namespace cosmobelt {
namespace {

class GaussianTerm : public Term {
 public:
  GaussianTerm(Description description, GaussianData data, Eigen::MatrixXd root, const Neutrinos& neutrinos)
      : Term(std::move(description)), data_(std::move(data)), root_(std::move(root)), neutrinos_(neutrinos) {}

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& /*projected*/,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    std::optional<Background> background;
    for (Eigen::Index i = 0; i < prediction.size(); ++i) {
      const auto& [kind, z] = data_.observables[i];
      if (const Param* param = std::get_if<Param>(&kind)) {
        prediction[i] = point[*param];
        continue;
      }
      if (!background) background.emplace(point, neutrinos_);
      prediction[i] = distance_at(std::get<Distance>(kind), z, *background, point[Param::r_d] / data_.r_d_unit);
    }
    root_.triangularView<Eigen::Lower>().solveInPlace(prediction);
  }

 private:
  GaussianData data_;
  Eigen::MatrixXd root_;
  Neutrinos neutrinos_;
};

const std::vector<std::string> kDistanceLabels = {"DM_over_rs", "DH_over_rs", "DV_over_rs", "DA_over_rs", "rs_over_DV",
                                                  "bao_Hz_rs",  "F_AP",       "DM",         "DL",         "Hz"};

std::optional<std::string> find_observable_label(std::string_view name) {
  if (const auto index = find_choice(name, kDistanceLabels)) return kDistanceLabels[*index];
  return find_param_by_label(name).transform([](Param param) { return std::string(name_of(param)); });
}

std::variant<Param, Distance> parse_label(const Table& table, std::size_t row, std::string_view label) {
  if (const auto found = find_choice(label, kDistanceLabels)) return static_cast<Distance>(*found);
  if (const auto param = find_param_by_label(label)) return *param;
  if (const auto param = find_param(label)) {
    table.fail(row, fmt::format("the label '{}' is ambiguous; write {} for that parameter{}", label, name_of(*param),
                                *param == Param::h ? ", or Hz for H(z)" : ""));
  }
  std::vector<std::string> names = kDistanceLabels;
  for (const ParamInfo& known : all_params()) names.push_back(known.name);
  table.fail(row, fmt::format("'{:.40}' is no distance and no parameter; {}", label, suggest(label, names)));
}

}  // namespace

double distance_at(Distance kind, double z, const Background& background, double r_d) {
  const auto transverse = [&] { return background.comoving_distance(z); };
  const double hubble = background.hubble(z);
  const double radial = kLightKmPerSecond / hubble;
  const auto volume = [&] { return std::cbrt(z * std::pow(transverse(), 2) * radial); };
  switch (kind) {
    case Distance::DM_over_rs:
      return transverse() / r_d;
    case Distance::DH_over_rs:
      return radial / r_d;
    case Distance::DV_over_rs:
      return volume() / r_d;
    case Distance::DA_over_rs:
      return transverse() / (1 + z) / r_d;
    case Distance::rs_over_DV:
      return r_d / volume();
    case Distance::bao_Hz_rs:
      return hubble * r_d;
    case Distance::F_AP:
      return transverse() / radial;
    case Distance::DM:
      return transverse();
    case Distance::DL:
      return transverse() * (1 + z);
    case Distance::Hz:
      break;
  }
  return hubble;
}

GaussianData parse_gaussian_data(const fs::path& file, const std::string& content) {
  constexpr std::size_t kMaxRows = 2000;
  const Table table(file, content,
                    {{{"z", "z_eff", "redshift"}},
                     {{"value", "mean", "value at z"}},
                     make_sigma_column(),
                     {{"label", "quantity", "observable"}}},
                    Table::Header::optional, kMaxRows);
  GaussianData data;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double z = table.number(row, 0);
    const Observable& added = data.observables.emplace_back(parse_label(table, row, table.text(row, 3)), z);
    if (std::holds_alternative<Distance>(added.kind) && (z <= 0 || z > 2000)) {
      table.fail(row, "z must be above 0 and at most 2000; correct it");
    }
    if (added.kind == decltype(added.kind)(Param::sigma8) && z != 0) {
      table.fail(row, fmt::format("sigma8 at z = {} is not computed; give its value today, with z = 0", z));
    }
    data.values.push_back(table.number(row, 1));
    if (table.has(2)) data.sigmas.push_back(table.positive(row, 2));
  }
  return data;
}

std::unique_ptr<const Term> make_gaussian_term(Term::Description description, GaussianData data, Eigen::MatrixXd root,
                                               const Neutrinos& neutrinos) {
  description.data = root.triangularView<Eigen::Lower>().solve(
      Eigen::Map<Eigen::VectorXd>(data.values.data(), std::ssize(data.values)));
  for (const Observable& observable : data.observables) {
    if (const Param* param = std::get_if<Param>(&observable.kind)) {
      description.reads.push_back(*param);
      if (*param == Param::tau_reio) description.sources.emplace_back(kLowE);
      if (*param == Param::A_planck && data.observables.size() == 1) description.scaling.calibration = 1;
      continue;
    }
    const Distance kind = std::get<Distance>(observable.kind);
    description.reads.push_back(Param::Omega_m);
    if (kind != Distance::F_AP) description.reads.push_back(kind < Distance::F_AP ? Param::h_rd : Param::h);
  }
  return std::make_unique<GaussianTerm>(std::move(description), std::move(data), std::move(root), neutrinos);
}

std::unique_ptr<const Term> load_user_data(const Setting& entry, TermContext& context) {
  entry.allow_only({"type", "measurements", "covariance"});
  UserFiles files(entry, kUserData, context);
  const auto [file, text] = files.read("measurements");
  GaussianData data = parse_gaussian_data(file, text);
  RowLabels rows{file, {}, find_observable_label};
  for (const Observable& observable : data.observables) {
    const Param* param = std::get_if<Param>(&observable.kind);
    rows.labels.push_back(param != nullptr ? name_of(*param)
                                           : kDistanceLabels[std::to_underlying(std::get<Distance>(observable.kind))]);
  }
  Eigen::MatrixXd root = files.error_root(rows, data.sigmas);
  const std::string source = context.hashes.at(files.settings["measurements"]);
  return make_gaussian_term({.name = entry.key(), .settings = files.settings, .sources = {source}}, std::move(data),
                            std::move(root), context.neutrinos);
}

}  // namespace cosmobelt
