// BICEP/Keck's .dataset releases: BK18 (arXiv:2110.00483), BK15 (1810.05216) and the joint analysis with Planck
// (1502.00612).
#include "io/text.hpp"
#include "likelihood/bmodes/foregrounds.hpp"
#include "likelihood/bmodes/hamimeche_lewis.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/matrix_header.hpp"
#include "theory/network.hpp"

namespace cosmobelt {
namespace {

using enum Param;

/// The selection and the nuisances of a release's baseline analysis.
struct Release {
  std::string folder;
  std::string dataset;
  std::string maps;
  std::string last_bin;
  std::vector<Nuisance> nuisances;  ///< where they differ from BK18's
};

std::vector<Nuisance> nuisances_of(const Release& release) {
  std::vector<Nuisance> all = {
      {BBdust, 0, 15},         {BBsync, 0, 50},           {BBalphadust, -1, 0},
      {BBalphasync, -1, 0},    {BBbetadust, 0.8, 2.4},    {BBbetasync, -4.5, -2, {}, Measurement{-3.1, 0.3}},
      {BBdustsynccorr, -1, 1}, {BBTdust, 10, 40, 19.6},   {EEtoBB_dust, 0, 10, 2},
      {EEtoBB_sync, 0, 10, 2}, {delta_dust, 0.5, 1.5, 1}, {delta_sync, 0.5, 1.5, 1}};
  for (const Param param : {gamma_corr, gamma_95, gamma_150, gamma_220}) all.push_back({param, -0.2, 0.2, 0});
  for (const Nuisance& own : release.nuisances) *std::ranges::find(all, own.param, &Nuisance::param) = own;
  return all;
}

class BicepKeck : public HamimecheLewis {
 public:
  BicepKeck(Description description, Inputs inputs, const fs::path& file, const std::vector<SkyMap>& maps,
            Eigen::MatrixXd windows, Foregrounds foregrounds)
      : HamimecheLewis(std::move(description), std::move(inputs), file),
        maps_(maps),
        windows_(std::move(windows)),
        foregrounds_(std::move(foregrounds)) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    const auto binned = [&](Spectrum spectrum) {
      return blas_product(windows_, spectra.values.middleRows(
                                        spectra.row(spectrum, about().l_max) + 1 - windows_.cols(), windows_.cols()));
    };
    Eigen::MatrixXd result = binned(Spectrum::BB);
    if (std::ranges::none_of(maps_, &SkyMap::is_e_mode)) return result;
    const Eigen::MatrixXd e_modes = binned(Spectrum::EE);
    for_each_pair(std::ssize(maps_), [&](auto position, auto i, auto j) {
      for (Eigen::Index row = position; row < result.rows(); row += pair_count(std::ssize(maps_))) {
        if (maps_[i].is_e_mode) result.row(row) = e_modes.row(row);
        if (maps_[i].is_e_mode != maps_[j].is_e_mode) result.row(row).setZero();
      }
    });
    return result;
  }

  void predict(const Point& point, const VectorView& projected, Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction << projected, 1;
    foregrounds_.add_to(point, prediction);
  }

 private:
  std::vector<SkyMap> maps_;
  Eigen::MatrixXd windows_;
  Foregrounds foregrounds_;
};

std::vector<SkyMap> used_maps(const DatasetFile& dataset) {
  const auto names = dataset.words("map_names");
  const auto fields = dataset.words("map_fields");
  const auto used = dataset.words("maps_use");
  if (fields.size() != names.size()) {
    dataset.fail("map_fields", "needs one entry for each of map_names; restore the file");
  }
  for (const std::string& name : used) {
    if (!std::ranges::contains(names, name)) {
      dataset.fail("maps_use", fmt::format("there is no map '{:.40}'; {}", name, suggest(name, names)));
    }
  }
  std::vector<SkyMap> maps;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!used.empty() && !std::ranges::contains(used, names[i])) continue;
    if (fields[i] != "E" && fields[i] != "B") dataset.fail("map_fields", "only E and B maps can be used");
    maps.push_back({names[i], fields[i] == "E"});
  }
  if (maps.empty() || maps.size() > kMaxMaps) dataset.fail("maps_use", fmt::format("use from 1 to {} maps", kMaxMaps));
  return maps;
}

/// Reads the files, cut to the used maps and bins.
class Reader {
 public:
  Reader(const Setting& entry, const DatasetFile& dataset, TermContext& context)
      : maps(used_maps(dataset)),
        entry_(entry),
        dataset_(dataset),
        context_(context),
        total_(dataset.integer("nbins")) {
    std::tie(first_, bins_) = dataset.used_bins();
  }

  /// One column for each block of `nbins` rows in the file.
  Eigen::MatrixXd bandpowers(const fs::path& file, const std::string& order) {
    const auto columns = places(order);
    const Eigen::MatrixXd table = context_.table(entry_, file, total_, 1 + std::ssize(dataset_.words(order)));
    check_header_order(file, context_.read(entry_, file), dataset_.words(order), order);
    for (Eigen::Index row = 0; row < table.rows(); ++row) {
      if (table.rows() % total_ == 0 && table(row, 0) == static_cast<double>(row % total_ + 1)) continue;
      throw InputError("{}: its first column must count the bins from 1 to {}; if the file is cut off, restore it",
                       file.string(), total_);
    }
    Eigen::MatrixXd sets(bins_ * columns.size(), table.rows() / total_);
    for (Eigen::Index set = 0; set < sets.cols(); ++set) {
      sets.col(set) = table.rightCols(table.cols() - 1)(Eigen::seqN(set * total_ + first_, bins_), columns)
                          .reshaped<Eigen::RowMajor>();
    }
    return sets;
  }

  Eigen::VectorXd bandpowers(const std::string& stem) {
    return bandpowers(dataset_.path(stem + "_file"), stem + "_order").col(0);
  }

  Eigen::MatrixXd covariance_factor() {
    const Eigen::Index stride = std::ssize(dataset_.words("covmat_cl"));
    const auto columns = places("covmat_cl");
    std::vector<Eigen::Index> rows;
    for (int bin = first_; bin < first_ + bins_; ++bin) {
      for (const Eigen::Index column : columns) rows.push_back(bin * stride + column);
    }
    const fs::path file = dataset_.path("covmat_fiducial");
    return covariance_root(context_.table(entry_, file, total_ * stride, total_ * stride)(rows, rows), file);
  }

  Eigen::MatrixXd windows() {
    const auto columns = places("bin_window_in_order");
    const int multipoles = dataset_.integer("cl_lmax") - dataset_.integer("cl_lmin") + 1;
    Eigen::MatrixXd all;
    for (int bin = first_; bin < first_ + bins_; ++bin) {
      const Eigen::MatrixXd table = dataset_.windows("bin_window_", bin, multipoles, context_);
      all.conservativeResize(all.rows() + std::ssize(columns), table.rows());
      all.bottomRows(columns.size()) = table(Eigen::placeholders::all, columns).transpose();
    }
    return all;
  }

  const std::vector<SkyMap> maps;

 private:
  /// Where each packed spectrum stands in the list under this key.
  [[nodiscard]] std::vector<Eigen::Index> places(const std::string& key) const {
    const auto names = dataset_.words(key);
    std::vector<Eigen::Index> found;
    for_each_pair(std::ssize(maps), [&](auto /*position*/, auto i, auto j) {
      const std::array spellings = {maps[i].name + 'x' + maps[j].name, maps[j].name + 'x' + maps[i].name};
      found.push_back(std::ranges::find_first_of(names, spellings) - names.begin());
      if (found.back() == std::ssize(names)) {
        dataset_.fail(key, fmt::format("lacks {}; restore the file", spellings[1]));
      }
    });
    return found;
  }

  const Setting& entry_;
  const DatasetFile& dataset_;
  TermContext& context_;
  int total_;
  int first_ = 0;
  int bins_ = 0;
};

void refuse_other_forms(const DatasetFile& dataset) {
  if (dataset.text("like_approx") != "HL") dataset.fail("like_approx", "only HL can be read");
  if (!dataset.flag("binned")) dataset.fail("binned", "only binned spectra can be read");
  for (const char* key : {"linear_correction_fiducial_file", "calibration_param", "covmat_scale", "maps_required"}) {
    if (!dataset.text(key).empty()) dataset.fail(key, "is not part of BICEP/Keck's releases, and cannot be applied");
  }
  const auto out = dataset.words("bin_window_out_order");
  if (!out.empty() && out != dataset.words("bin_window_in_order")) {
    dataset.fail("bin_window_out_order", "windows that mix spectra cannot be applied");
  }
}

std::unique_ptr<const Term> load_release(const Release& release, const Setting& entry, const std::string& name,
                                         TermContext& context) {
  entry.allow_only({"path", "dataset_file", "dataset_params", "lform_dust_decorr", "lform_sync_decorr", "simulations"});
  if (const Setting* overrides = entry.find("dataset_params")) {
    overrides->allow_only({"maps_use", "use_min", "use_max"});
  }
  const Setting* own = entry.find("dataset_file");
  const fs::path folder = context.folder(entry, release.folder);
  const fs::path file = folder / (own != nullptr ? own->text() : release.dataset);
  DatasetFile dataset(entry, file, context);
  refuse_other_forms(dataset);
  dataset.prefer("maps_use", release.maps);
  dataset.prefer("use_max", release.last_bin);
  Json settings = {{"path", folder.string()}, {"dataset_params", dataset.overrides()}};
  if (own != nullptr) settings["dataset_file"] = own->text();
  const auto growth = [&](const std::string& key) {
    const std::vector<std::string> forms = {"flat", "lin", "quad"};
    const std::size_t power = entry.find(key) != nullptr ? entry.at(key).choice(forms) : 1;
    settings[key] = forms[power];
    return static_cast<double>(power);
  };

  Reader reader(entry, dataset, context);
  HamimecheLewis::Inputs inputs{std::ssize(reader.maps), reader.bandpowers("cl_hat"), reader.bandpowers("cl_fiducial"),
                                reader.bandpowers("cl_noise"), reader.covariance_factor()};
  inputs.whitening = inputs.root.triangularView<Eigen::Lower>().solve(
      Eigen::MatrixXd::Identity(inputs.root.rows(), inputs.root.rows()));
  if (const Setting* simulations = entry.find("simulations")) {
    settings["simulations"] = fs::absolute(simulations->path()).lexically_normal().string();
    inputs.simulations = reader.bandpowers(simulations->path(), "cl_hat_order");
  }
  if (dataset.flag("cl_fiducial_includes_noise")) inputs.fiducial -= inputs.noise;
  if (dataset.flag("cl_hat_includes_noise")) {
    inputs.observed -= inputs.noise;
    if (inputs.simulations.size() > 0) inputs.simulations.colwise() -= inputs.noise;
  }
  Eigen::MatrixXd windows = reader.windows();
  Foregrounds foregrounds(entry, dataset, reader.maps, windows,
                          {growth("lform_dust_decorr"), growth("lform_sync_decorr")}, context);
  Term::Description description{.name = name,
                                .settings = settings,
                                .nuisances = nuisances_of(release),
                                .l_max = dataset.integer("cl_lmax"),
                                .sources = {kBicepKeck}};
  return std::make_unique<BicepKeck>(std::move(description), std::move(inputs), file, reader.maps, std::move(windows),
                                     std::move(foregrounds));
}

}  // namespace

std::vector<NamedLikelihood> bicep_keck_likelihoods() {
  const Nuisance dust_index{BBbetadust, 1.04, 2.14, {}, Measurement{1.59, 0.11}};
  const Release bk18{
      "bicep_keck_2018", "BK18_cosmomc/data/BK18lf_dust/BK18lf_dust.dataset",
      "BK18_K95_B BK18_150_B BK18_220_B BK18_B95e_B W023e_B P030e_B W033e_B P044e_B P143e_B P217e_B P353e_B", "9"};
  const Release bk15{"bicep_keck_2015",
                     "BK15_cosmomc/data/BK15/BK15_dust.dataset",
                     "BK15_95_B BK15_150_B BK15_220_B W023_B P030_B W033_B P044_B P070_B P100_B P143_B P217_B P353_B",
                     "9",
                     {dust_index}};
  const Release bkp{"cosmomc/BKPlanck",
                    "BKPlanck_detset_comb_dust.dataset",
                    "B2K_B P217_B P353_B",
                    "5",
                    {dust_index,
                     {BBsync, 0, 50, 0},
                     {BBalphadust, -1, 0, -0.42},
                     {BBalphasync, -1, 0, -0.6},
                     {BBbetasync, -4.5, -2, -3.3},
                     {BBdustsynccorr, -1, 1, 0}}};
  return {{"bicep_keck_2018", std::bind_front(load_release, bk18)},
          {"bicep_keck_2015", std::bind_front(load_release, bk15)},
          {"bicep_keck_planck_2015", std::bind_front(load_release, bkp)}};
}

}  // namespace cosmobelt
