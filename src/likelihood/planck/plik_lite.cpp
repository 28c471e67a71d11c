// Planck 2018 plik_lite (arXiv:1907.12875), and the two Gaussian low-l bins made to extend it (arXiv:1909.05869).
#include <algorithm>
#include <cstring>
#include <numbers>

#include "io/text.hpp"
#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/dataset_file.hpp"

namespace cosmobelt {
namespace {

/// A Fortran record: its length, the matrix with one triangle filled, the length again.
Eigen::MatrixXd parse_binary_covariance(const fs::path& file, const std::string& content, Eigen::Index size) {
  const std::size_t bytes = sizeof(double) * size * size;
  if (content.size() != bytes + 2 * sizeof(std::uint32_t)) {
    throw InputError(
        "{}: has {} bytes where a {} x {} covariance needs {}; the file is cut off or wrong, so download it again",
        file.string(), content.size(), size, size, bytes + 2 * sizeof(std::uint32_t));
  }
  Eigen::MatrixXd triangle(size, size);
  std::memcpy(triangle.data(), content.data() + sizeof(std::uint32_t), bytes);
  return triangle.selfadjointView<Eigen::Upper>();
}

struct BinningFiles {
  fs::path first;
  fs::path last;
  fs::path weights;
  int offset;  ///< the multipole from which all three count
};

/// The binning, as weights of D_l.
std::vector<Band> read_binning(const Setting& entry, const BinningFiles& files, int count, TermContext& context) {
  const Eigen::VectorXd first = context.table(entry, files.first, count, 1).col(0).head(count);
  const Eigen::VectorXd last = context.table(entry, files.last, count, 1).col(0).head(count);
  if (files.offset < 2 || first.minCoeff() < 0 || (last - first).minCoeff() < 0 || last.maxCoeff() > 1e5) {
    throw InputError("{}: its bin edges are impossible; restore the files", files.last.string());
  }
  const Eigen::VectorXd weights = context.table(entry, files.weights, static_cast<int>(last.maxCoeff()) + 1, 1).col(0);
  std::vector<Band> bands;
  for (int b = 0; b < count; ++b) {
    const auto start = static_cast<int>(first[b]);
    Band band{Spectrum::TT, start + files.offset, weights.segment(start, static_cast<int>(last[b]) - start + 1)};
    if (std::abs(band.weights.sum() - 1) > 1e-6) {
      throw InputError("{}: the weights of bin {} do not add up to 1; restore the files", files.weights.string(), b);
    }
    for (int l = band.l_min; l <= band.l_max(); ++l) {
      band.weights[l - band.l_min] *= 2 * std::numbers::pi / (l * (l + 1.0));
    }
    bands.push_back(std::move(band));
  }
  return bands;
}

/// Cobaya's rule: bins named in `use_bins`, or with their centre in `bins_for_L_range`, or all.
std::vector<bool> select_bins(const DatasetFile& dataset, const std::vector<Band>& binning) {
  const auto listed = dataset.integers("use_bins");
  const auto range = dataset.integers("bins_for_L_range");
  if (!range.empty() && (range.size() != 2 || !listed.empty())) {
    dataset.fail("bins_for_L_range", "give a lowest and a highest multipole, and no use_bins");
  }
  std::vector<bool> used(binning.size(), listed.empty());
  for (const int bin : listed) {
    if (bin >= std::ssize(binning)) {
      dataset.fail("use_bins", fmt::format("bins count from 0 to {}; correct it", binning.size() - 1));
    }
    used[bin] = true;
  }
  for (std::size_t b = 0; !range.empty() && b < binning.size(); ++b) {
    const double centre = (binning[b].l_min + binning[b].l_max()) / 2.0;
    used[b] = centre >= range[0] && centre <= range[1];
  }
  return used;
}

std::unique_ptr<const Term> load_plik_lite(const Setting& entry, const std::string& name, TermContext& context) {
  entry.allow_only({"path", "dataset_params"});
  const Setting* overrides = entry.find("dataset_params");
  if (overrides != nullptr) overrides->allow_only({"use_cl", "use_bins", "bins_for_L_range"});
  const fs::path folder = context.folder(entry, "planck_2018_pliklite_native");
  const DatasetFile dataset(entry, folder / "plik_lite_v22.dataset", context);

  const std::vector<std::string> order = {"tt", "te", "ee"};
  std::vector<std::string> wanted = name.contains("TTTEEE") ? order : std::vector<std::string>{"tt"};
  if (overrides != nullptr && overrides->find("use_cl") != nullptr) wanted = dataset.words("use_cl");
  for (std::string& spectrum : wanted) {
    spectrum = lower_case(spectrum);
    if (!std::ranges::contains(order, spectrum)) dataset.fail("use_cl", "choose from tt, te and ee");
  }
  const std::array counts = {dataset.integer("nbintt"), dataset.integer("nbinte"), dataset.integer("nbinee")};
  const Eigen::Index total = counts[0] + counts[1] + counts[2];
  if (total == 0) dataset.fail("nbintt", "leaves no bins; restore the file");
  const BinningFiles files{dataset.path("blmin"), dataset.path("blmax"), dataset.path("weights"),
                           dataset.integer("bin_lmin_offset")};
  const auto binning = read_binning(entry, files, std::ranges::max(counts), context);
  const auto used = select_bins(dataset, binning);

  Bandpowers bandpowers{.calibrated = true};
  std::vector<Eigen::Index> rows;
  for (int s = 0, row = 0; s < 3; ++s) {
    for (int b = 0; b < counts[s]; ++b, ++row) {
      if (!used[b] || !std::ranges::contains(wanted, order[s])) continue;
      rows.push_back(row);
      bandpowers.bands.push_back({static_cast<Spectrum>(s), binning[b].l_min, binning[b].weights});
    }
  }
  if (rows.empty()) entry.fail("the selection leaves no bins; widen it");

  bandpowers.values = context.table(entry, dataset.path("data"), total, 3)(rows, 1);
  const fs::path covariance_file = dataset.path("cov_file_binary");
  const Eigen::MatrixXd covariance =
      parse_binary_covariance(covariance_file, context.read(entry, covariance_file), total);
  bandpowers.root = covariance_root(covariance(rows, rows), covariance_file.string());

  Json settings = {{"path", folder.string()}};
  if (overrides != nullptr) settings["dataset_params"] = dataset.overrides();
  std::vector<std::string> sources = {kPlanckHighL};
  if (std::ranges::any_of(bandpowers.bands,
                          [](const Band& b) { return b.spectrum == Spectrum::EE && b.l_min < 150; })) {
    sources.emplace_back(kPlanckMidE);
  }
  return make_bandpower_term({.name = name, .settings = settings, .sources = sources}, std::move(bandpowers));
}

std::unique_ptr<const Term> load_two_bins(const Setting& entry, const std::string& name, TermContext& context) {
  entry.allow_only({"path"});
  const fs::path folder = context.folder(entry, "planck-lite-py/planck2018_low_ell");
  const Eigen::MatrixXd data = context.table(entry, folder / "CTT_bin_low_ell_2018.dat", 2, 3).topRows(2);
  const BinningFiles files{folder / "blmin_low_ell.dat", folder / "blmax_low_ell.dat", folder / "bweight_low_ell.dat",
                           2};
  return make_bandpower_term({.name = name,
                              .settings = {{"path", folder.string()}},
                              .generator = Generator::approximate,
                              .sources = {kPlanckLowT}},
                             {read_binning(entry, files, 2, context), data.col(1), data.col(2).asDiagonal(), true});
}

}  // namespace

std::vector<NamedLikelihood> plik_lite_likelihoods() {
  return {{"planck_2018_highl_plik.TTTEEE_lite_native", load_plik_lite},
          {"planck_2018_highl_plik.TT_lite_native", load_plik_lite},
          {"planck_2018_lowl.TT_two_bins", load_two_bins}};
}

}  // namespace cosmobelt
