#include "likelihood/bandpowers/from_files.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/table.hpp"
#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/user_files.hpp"

namespace cosmobelt {
namespace {

struct BandTable {
  std::vector<Band> bands;
  std::vector<std::string> labels;  ///< the spectrum of each band
  std::vector<double> values;
  std::vector<double> sigmas;
};

BandTable read_bands(const fs::path& file, const std::string& content) {
  constexpr int kHighestMultipole = 10000;
  const Table rows(file, content,
                   {{{"spectrum", "spec"}},
                    {{"l_min", "ell_min"}},
                    {{"l_max", "ell_max"}},
                    {{"D_l", "D_ell"}, Column::Kind::required, list_microkelvin_squared_spellings()},
                    make_sigma_column()},
                   Table::Header::optional, kMaxBands);
  BandTable table;
  std::set<std::tuple<std::size_t, double, double>> seen;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const auto spectrum = find_choice(rows.text(row, 0), spectrum_names());
    if (!spectrum) {
      rows.fail(row, fmt::format("'{:.40}' is no spectrum; use TT, TE, EE, BB or PP", rows.text(row, 0)));
    }
    const double l_min = rows.number(row, 1);
    const double l_max = rows.number(row, 2);
    if (l_min < 2 || l_max < l_min || l_max > kHighestMultipole || l_min != std::floor(l_min) ||
        l_max != std::floor(l_max)) {
      rows.fail(row,
                fmt::format("multipoles {} to {} are impossible; give whole numbers with 2 <= l_min <= l_max <= {}",
                            l_min, l_max, kHighestMultipole));
    }
    if (!seen.emplace(*spectrum, l_min, l_max).second && rows.has(4)) {
      rows.fail(row, "repeats an earlier band; remove it, or drop the sigma column and give a covariance");
    }
    table.bands.push_back(
        Band::flat(static_cast<Spectrum>(*spectrum), static_cast<int>(l_min), static_cast<int>(l_max)));
    table.labels.push_back(spectrum_names()[*spectrum]);
    table.values.push_back(rows.number(row, 3));
    if (rows.has(4)) table.sigmas.push_back(rows.positive(row, 4));
  }
  return table;
}

std::optional<std::string> find_spectrum_label(std::string_view name) {
  const auto index = find_choice(name, spectrum_names());
  return index ? std::optional(spectrum_names()[*index]) : std::nullopt;
}

/// The table has l, then one column of weights a band.
void apply_windows(const fs::path& file, const Eigen::MatrixXd& table, std::vector<Band>& bands) {
  const std::vector<Band> windows = window_bands(file, table, Spectrum::TT);
  if (windows.size() != bands.size()) {
    throw InputError("{}: needs a column of multipoles and then {} columns, one for each band", file.string(),
                     bands.size());
  }
  const double last = table(table.rows() - 1, 0);
  for (std::size_t b = 0; b < bands.size(); ++b) {
    if (windows[b].l_min > bands[b].l_min || last < bands[b].l_max()) {
      throw InputError("{}: covers l = {} to {}, but band {} spans {} to {}; if the file is cut off, restore it",
                       file.string(), windows[b].l_min, last, b + 1, bands[b].l_min, bands[b].l_max());
    }
    bands[b] = {bands[b].spectrum, windows[b].l_min, windows[b].weights};
  }
}

}  // namespace

std::unique_ptr<const Term> load_user_bandpowers(const Setting& entry, TermContext& context) {
  entry.allow_only({"type", "bandpowers", "covariance", "windows", "calibration"});
  UserFiles files(entry, kUserBandpowers, context);
  Json& settings = files.settings;
  const auto [band_file, band_text] = files.read("bandpowers");
  BandTable table = read_bands(band_file, band_text);
  const Eigen::Index size = std::ssize(table.bands);
  const RowLabels labels{band_file, table.labels, find_spectrum_label};
  Bandpowers bandpowers{std::move(table.bands), Eigen::Map<Eigen::VectorXd>(table.values.data(), size),
                        files.error_root(labels, table.sigmas)};
  if (entry.find("windows") != nullptr) {
    const auto [file, text] = files.read("windows");
    Eigen::MatrixXd windows = parse_table(file, text);
    if (windows.cols() == size + 1) {
      const std::vector<Eigen::Index> order = match_matrix_header(file, text, labels, {"l", "ell", "multipole"});
      windows.rightCols(size) = windows.rightCols(size)(Eigen::placeholders::all, order).eval();
    }
    apply_windows(file, windows, bandpowers.bands);
  }
  if (const Setting* calibration = entry.find("calibration")) {
    bandpowers.calibrated = calibration->choice({"none", "A_planck"}) == 1;
    if (bandpowers.calibrated && std::ranges::contains(bandpowers.bands, Spectrum::PP, &Band::spectrum)) {
      calibration->fail("does not apply to PP; put the PP bands in a likelihood of their own");
    }
  }
  settings["calibration"] = bandpowers.calibrated ? "A_planck" : "none";
  const std::string source = context.hashes.at(settings["bandpowers"]);
  return make_bandpower_term({.name = entry.key(), .settings = settings, .sources = {source}}, std::move(bandpowers));
}

}  // namespace cosmobelt
