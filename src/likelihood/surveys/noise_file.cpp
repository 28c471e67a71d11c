#include "likelihood/surveys/noise_file.hpp"

#include <numbers>

#include "io/error.hpp"
#include "io/table.hpp"
#include "likelihood/bandpowers/bandpowers.hpp"

namespace cosmobelt {
namespace {

Column make_noise_column(const std::string& spectrum, Column::Kind kind) {
  Column column{{}, kind, list_microkelvin_squared_spellings()};
  for (const char* prefix : {"", "N_", "N_l^", "N_ell^", "noise_"}) column.names.push_back(prefix + spectrum);
  if (spectrum == "PP") {
    column.names.insert(column.names.end(), {"phiphi", "N_phiphi", "N_l^phiphi", "N_ell^phiphi"});
    column.units = {"dimensionless", "sr"};
  }
  return column;
}

}  // namespace

bool read_noise_file(const fs::path& file, std::string_view content, const std::set<Spectrum>& fields, int l_min,
                     Spectra& noise) {
  using enum Column::Kind;
  constexpr std::array kSpectra = {Spectrum::TT, Spectrum::EE, Spectrum::BB, Spectrum::PP};  // of columns 1 to 4
  const Table table(file, content,
                    {{{"l", "ell", "multipole"}},
                     make_noise_column("TT", positional),
                     make_noise_column("EE", positional),
                     make_noise_column("BB", positional),
                     make_noise_column("PP", optional),
                     make_noise_column("TE", extra)},
                    Table::Header::optional, 100'000);
  const bool has_lensing = fields.contains(Spectrum::PP) && table.has(4);
  const bool reconstructs_lensing = fields.contains(Spectrum::PP) && !has_lensing;
  if (reconstructs_lensing && table.has_unknown_columns()) {
    throw InputError("{}: has a column that may be the lensing noise; name it PP, or remove it", file.string());
  }
  const int first_l = window_bands(file, table.numbers(1).replicate(1, 2), Spectrum::TT).front().l_min;
  const int required_l = has_lensing ? 2 : l_min;
  if (first_l > required_l || std::cmp_less_equal(first_l + table.rows(), noise.l_max)) {
    throw InputError("{}: needs a row for every l from {} to {}", file.string(), required_l, noise.l_max);
  }
  for (std::size_t column = 1; column <= kSpectra.size(); ++column) {
    const Spectrum spectrum = kSpectra.at(column - 1);
    const bool is_potential = spectrum == Spectrum::PP;
    if (is_potential ? !has_lensing : !fields.contains(spectrum) && !reconstructs_lensing) continue;
    const std::string& name = spectrum_names()[static_cast<int>(spectrum)];
    if (!table.has(column)) {
      throw InputError("{}: its header has no column {}, which {}; name that column {}, or change `fields`",
                       file.string(), name,
                       fields.contains(spectrum) ? "the survey measures" : "the lensing reconstruction needs", name);
    }
    for (int l = required_l; l <= noise.l_max; ++l) {
      const double value = table.number(l - first_l, column);
      if (value < 0) table.fail(l - first_l, fmt::format("the {} noise at l = {} is negative; correct it", name, l));
      noise(spectrum, l) = value * std::pow(l * (l + 1.0), is_potential ? 2 : 1) / (2 * std::numbers::pi);
    }
  }
  return has_lensing;
}

}  // namespace cosmobelt
