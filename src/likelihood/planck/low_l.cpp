// Planck's low multipoles, l = 2..29: Commander and SimAll (arXiv:1907.12875), SRoll2 (arXiv:1908.09856),
// and the log-normal bins of Prince and Dunkley (arXiv:2104.05715).
#include <numbers>

#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/spline.hpp"

namespace cosmobelt {
namespace {

constexpr int kFirst = 2;
constexpr int kCount = 28;

/// A term that reads the calibrated D_l of one spectrum at each low multipole.
class LowMultipoleTerm : public Term {
 public:
  LowMultipoleTerm(Description description, Spectrum spectrum) : Term(std::move(description)), spectrum_(spectrum) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    return spectra.values.middleRows(spectra.row(spectrum_, kFirst), kCount);
  }
  [[nodiscard]] Eigen::Index projected_size() const override { return kCount; }

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = roots(projected / std::pow(point[Param::A_planck], 2));
  }

  /// The tables describe our sky only, so they cannot make mocks.
  static Description describe(const std::string& name, const fs::path& folder, Spectrum spectrum, Eigen::Index size) {
    const bool temperature = spectrum == Spectrum::TT;
    return {.name = name,
            .settings = {{"path", folder.string()}},
            .data = Eigen::VectorXd::Zero(size),
            .calibration = Calibration::planck(),
            .l_max = kFirst + kCount - 1,
            .generator = Generator::absent,
            .substitute =
                temperature ? "planck_2018_lowl.TT_lognormal" : "planck_2018_lowl.EE_lognormal, or a measured tau_reio",
            .sources = {temperature ? kPlanckLowT : kLowE}};
  }

 private:
  [[nodiscard]] virtual Eigen::VectorXd roots(const Eigen::VectorXd& spectrum) const = 0;

  Spectrum spectrum_;
};

/// Each D_l maps to a variable in which the likelihood is Gaussian; the map's Jacobian is the last residual.
class Commander : public LowMultipoleTerm {
 public:
  /// Keeps the Jacobian's share of chi2 positive, so that it has a root.
  static constexpr double kPedestal = 400;

  struct Tables {
    std::vector<Spline> maps;
    Eigen::VectorXd mean;
    Eigen::MatrixXd root;

    [[nodiscard]] Eigen::VectorXd whitened(const Eigen::VectorXd& spectrum) const {
      const Eigen::VectorXd mapped =
          Eigen::VectorXd::NullaryExpr(kCount, [&](Eigen::Index i) { return maps[i](spectrum[i]); });
      return root.triangularView<Eigen::Lower>().solve(mapped - mean);
    }
    [[nodiscard]] double jacobian_chi2(const Eigen::VectorXd& spectrum) const {
      double sum = 0;
      for (int i = 0; i < kCount; ++i) sum -= 2 * std::log(std::max(maps[i].slope(spectrum[i]), 1e-30));
      return sum;
    }
  };

  Commander(Description description, Tables tables, double reference)
      : LowMultipoleTerm(std::move(description), Spectrum::TT), tables_(std::move(tables)), reference_(reference) {}

 private:
  [[nodiscard]] Eigen::VectorXd roots(const Eigen::VectorXd& spectrum) const override {
    Eigen::VectorXd values(kCount + 1);
    values << tables_.whitened(spectrum),
        std::sqrt(std::max(kPedestal + tables_.jacobian_chi2(spectrum) - reference_, 0.0));
    return values;
  }

  Tables tables_;
  double reference_;
};

std::unique_ptr<const Term> load_commander(const Setting& entry, const std::string& name, TermContext& context) {
  constexpr Eigen::Index kNodes = 1000;
  entry.allow_only({"path"});
  fs::path folder = context.folder(entry, "planck_2018_lowT_native");
  const fs::path cut = context.folder(entry, "derived/planck_2018_lowT_native_l29");
  if (!fs::exists(folder / "cl2x_1.txt") && fs::exists(cut)) folder = cut;
  const Eigen::MatrixXd from = context.table(entry, folder / "cl2x_1.txt", kNodes, kCount);
  const Eigen::MatrixXd to = context.table(entry, folder / "cl2x_2.txt", kNodes, kCount);
  Commander::Tables tables{
      {},
      context.table(entry, folder / "mu.txt", kCount, 1).topLeftCorner(kCount, 1),
      covariance_root(context.table(entry, folder / "cov.txt", kCount, kCount).topLeftCorner(kCount, kCount),
                      folder / "cov.txt")};
  for (int i = 0; i < kCount; ++i) tables.maps.emplace_back(from.col(i).head(kNodes), to.col(i).head(kNodes));

  const Eigen::VectorXd normalising = context.table(entry, folder / "mu_sigma.txt", kCount, 1).topLeftCorner(kCount, 1);
  const double reference = tables.jacobian_chi2(normalising);
  Term::Description description = LowMultipoleTerm::describe(name, folder, Spectrum::TT, kCount + 1);
  description.offset = -Commander::kPedestal - tables.whitened(normalising).squaredNorm();
  return std::make_unique<Commander>(std::move(description), std::move(tables), reference);
}

/// A table of ln L for each multipole, in cells of D_l.
class PolarisationTable : public LowMultipoleTerm {
 public:
  static constexpr double kCell = 1e-4;  // uK^2
  static constexpr Eigen::Index kCells = 3000;

  PolarisationTable(Description description, std::vector<SignedRoot> columns, bool interpolate)
      : LowMultipoleTerm(std::move(description), Spectrum::EE),
        columns_(std::move(columns)),
        interpolate_(interpolate) {}

 private:
  [[nodiscard]] Eigen::VectorXd roots(const Eigen::VectorXd& spectrum) const override {
    return Eigen::VectorXd::NullaryExpr(kCount, [&](Eigen::Index i) {
      return columns_[i](interpolate_ ? spectrum[i] / kCell : std::floor(spectrum[i] / kCell) + 0.5);
    });
  }

  std::vector<SignedRoot> columns_;
  bool interpolate_;
};

std::unique_ptr<const Term> load_polarisation(const Setting& entry, const std::string& name, TermContext& context) {
  entry.allow_only({"path", "interpolate"});
  const bool sroll = name.ends_with("sroll2");
  const fs::path folder = context.folder(entry, sroll ? "planck_sroll2_lowE_native" : "planck_2018_lowE_native");
  constexpr Eigen::Index kCells = PolarisationTable::kCells;
  const Eigen::MatrixXd table =
      context.table(entry, folder / (sroll ? "sroll2_prob_table.txt" : "prob_table.txt"), kCells, kCount);
  Term::Description description = LowMultipoleTerm::describe(name, folder, Spectrum::EE, kCount);
  std::vector<SignedRoot> columns;
  for (int i = 0; i < kCount; ++i) {
    description.offset +=
        columns
            .emplace_back(Spline(Eigen::VectorXd::LinSpaced(kCells, 0.5, kCells - 0.5), -2 * table.col(i).head(kCells)))
            .offset();
  }
  const bool interpolate = read_flag(entry, "interpolate", true);
  description.settings["interpolate"] = interpolate;
  description.is_smooth = interpolate;
  return std::make_unique<PolarisationTable>(std::move(description), std::move(columns), interpolate);
}

/// A log-normal density in y is a Gaussian in ln y about mu - sigma^2, so these bins make mocks.
class LogNormalBins : public Term {
 public:
  LogNormalBins(Description description, std::vector<Band> bands, Eigen::ArrayXd sigmas, Eigen::ArrayXd shifts)
      : Term(std::move(description)),
        bands_(std::move(bands)),
        sigmas_(std::move(sigmas)),
        shifts_(std::move(shifts)) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override { return bin_spectra(bands_, spectra); }
  [[nodiscard]] Eigen::Index projected_size() const override { return sigmas_.size(); }

  void predict(const Point& /*point*/, const Eigen::Ref<const Eigen::VectorXd>& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = (projected.array() - shifts_).log() / sigmas_;
  }

 private:
  std::vector<Band> bands_;
  Eigen::ArrayXd sigmas_;
  Eigen::ArrayXd shifts_;
};

std::unique_ptr<const Term> load_log_normal(const Setting& entry, const std::string& name, TermContext& context) {
  entry.allow_only({"path"});
  const bool temperature = name.contains(".TT");
  const fs::path folder = context.folder(entry, "planck-low-py");
  const Eigen::ArrayXXd table = temperature ? context.table(entry, folder / "lognormal_fit_2bins_TT.txt", 2, 4)
                                            : context.table(entry, folder / "lognormal_fit_3bins_EE.txt", 3, 5);
  std::vector<Band> bands;
  for (const auto& row : table.rowwise()) {
    if (row[0] < kFirst || row[1] < row[0] || row[1] >= kFirst + kCount) {
      entry.fail("a bin lies outside l = 2 to 29; restore the file");
    }
    bands.push_back(
        Band::flat(temperature ? Spectrum::TT : Spectrum::EE, static_cast<int>(row[0]), static_cast<int>(row[1])));
  }
  const Eigen::ArrayXd mu = table.col(2);
  const Eigen::ArrayXd sigma = table.col(3);
  Term::Description description{
      .name = name,
      .settings = {{"path", folder.string()}},
      .data = (mu - sigma.square()) / sigma,
      .offset = (2 * mu - sigma.square() + (2 * std::numbers::pi * sigma.square()).log()).sum(),
      .l_max = highest_multipole(bands),
      .generator = Generator::approximate,
      .sources = {temperature ? kPlanckLowT : kLowE}};
  return std::make_unique<LogNormalBins>(std::move(description), std::move(bands), sigma,
                                         temperature ? Eigen::ArrayXd::Zero(mu.size()).eval() : table.col(4).eval());
}

}  // namespace

std::vector<NamedLikelihood> planck_low_l_likelihoods() {
  return {{"planck_2018_lowl.TT", load_commander},
          {"planck_2018_lowl.EE", load_polarisation},
          {"planck_2018_lowl.EE_sroll2", load_polarisation},
          {"planck_2018_lowl.TT_lognormal", load_log_normal},
          {"planck_2018_lowl.EE_lognormal", load_log_normal}};
}

}  // namespace cosmobelt
