#include "likelihood/bandpowers/bandpowers.hpp"

#include <algorithm>

namespace cosmobelt {
namespace {

class BandpowerTerm : public Term {
 public:
  BandpowerTerm(Description description, Bandpowers bandpowers)
      : Term(std::move(description)), bandpowers_(std::move(bandpowers)) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    return bandpowers_.root.triangularView<Eigen::Lower>().solve(bin_spectra(bandpowers_.bands, spectra));
  }

  [[nodiscard]] Eigen::Index projected_size() const override { return bandpowers_.values.size(); }

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = projected * std::pow(point[Param::A_planck], about().scaling.calibration);
  }

 private:
  Bandpowers bandpowers_;
};

}  // namespace

Eigen::MatrixXd bin_spectra(const std::vector<Band>& bands, const Spectra& spectra) {
  Eigen::MatrixXd binned(bands.size(), spectra.values.cols());
  for (Eigen::Index b = 0; b < binned.rows(); ++b) {
    const Band& band = bands[b];
    binned.row(b) = band.weights.transpose() *
                    spectra.values.middleRows(spectra.row(band.spectrum, band.l_min), band.weights.size());
  }
  return binned;
}

std::vector<Band> window_bands(const fs::path& file, const Eigen::MatrixXd& table, Spectrum spectrum) {
  const Eigen::Index rows = table.rows();
  const auto l = table.col(0).array();
  if (l[0] < 0 || l[0] > 1e5 || l[0] != std::floor(l[0]) || (l.tail(rows - 1) - l.head(rows - 1) != 1).any()) {
    throw InputError("{}: the first column must hold consecutive multipoles; correct it", file.string());
  }
  std::vector<Band> bands;
  for (Eigen::Index column = 1; column < table.cols(); ++column) {
    Eigen::Index used = rows;
    while (used > 1 && table(used - 1, column) == 0) --used;
    bands.push_back({spectrum, static_cast<int>(l[0]), table.col(column).head(used)});
  }
  return bands;
}

int highest_multipole(const std::vector<Band>& bands) {
  return std::ranges::max_element(bands, {}, &Band::l_max)->l_max();
}

std::unique_ptr<const Term> make_bandpower_term(Term::Description description, Bandpowers bandpowers) {
  description.data = bandpowers.root.triangularView<Eigen::Lower>().solve(bandpowers.values);
  description.scaling = {.amplitude = 1, .calibration = bandpowers.calibrated ? -2 : 0};
  description.l_max = highest_multipole(bandpowers.bands);
  if (bandpowers.calibrated) description.calibration = Calibration::planck();
  return std::make_unique<BandpowerTerm>(std::move(description), std::move(bandpowers));
}

}  // namespace cosmobelt
