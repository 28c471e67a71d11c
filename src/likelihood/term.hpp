// One additive part of chi2.
#pragma once

#include <memory>

#include "io/document.hpp"
#include "kernels/views.hpp"
#include "theory/parameters.hpp"
#include "theory/spectra.hpp"

namespace cosmobelt {

/// The prediction is proportional to (A_s e^(-2 tau))^amplitude A_planck^calibration, up to a weak
/// remainder. Compiling takes this factor out and applies it exactly.
struct Scaling {
  int amplitude = 0;
  int calibration = 0;
  bool operator==(const Scaling&) const = default;
};

/// How well a mock stands for a repeat of the experiment.
enum class Generator : std::uint8_t { exact, approximate, absent };

/// A likelihood's nuisance parameters, and their usual joint measurement, which is 1 for each.
struct Calibration {
  std::vector<Param> params;
  Eigen::MatrixXd covariance;

  static Calibration planck() { return {{Param::A_planck}, Eigen::MatrixXd::Constant(1, 1, 0.0025 * 0.0025)}; }
};

/// A prediction set against an observation.
struct Comparison {
  Eigen::VectorXd residuals;  ///< as many as there are data; their squares add up to chi2, less the offset
  Eigen::MatrixXd jacobian;   ///< their change along each tangent of the prediction
  Eigen::VectorXd pull;       ///< minus half the gradient of chi2 by the prediction, if asked for
};

/// A bin of a survey: of one spectrum, or of TT, TE and EE together. It has that many consecutive bands.
struct SkyBin {
  int bands;
  double modes;
  bool is_exact;  ///< else the fused kernel draws it as a Gaussian
};

using VectorView = Eigen::Ref<const Eigen::VectorXd>;
using MatrixView = Eigen::Ref<const Eigen::MatrixXd>;

/// Most terms are `additive`: chi2 = |data - prediction|^2 + offset with both vectors whitened, and a mock is the
/// prediction plus unit normals. A table that describes only our sky gives signed roots as its prediction, and zeros as
/// its data. The other terms override compare() and draw(), and unless they are surveys their toys take the wide
/// path.
class Term {
 public:
  struct Description {
    std::string name;
    Json settings;  ///< the term's block of the resolved study
    Eigen::VectorXd data;
    double offset = 0;
    Scaling scaling;
    Calibration calibration;
    std::vector<Nuisance> nuisances;
    int l_max = 0;             ///< 0 if it uses no spectra
    std::vector<Param> reads;  ///< parameters that it uses directly; distances count as Omega_m, and h or h_rd
    bool simulated = false;
    bool additive = true;
    bool has_residuals = true;     ///< false if chi2() is all that it gives
    bool is_outside = false;       ///< a function that the caller supplied
    std::vector<SkyBin> sky_bins;  ///< if it is a sum of Wishart likelihoods
    int bookkeeping = 0;           ///< entries of `data` that are no measurement
    std::uint64_t max_mocks = -1;  ///< if mocks come from a list of simulations
    bool is_smooth = true;         ///< false for a staircase, which can be evaluated but not fitted
    Generator generator = Generator::exact;
    std::string substitute;             ///< what to use for toys if the generator is absent
    std::vector<std::string> sources;   ///< the observations behind it, so that none is counted twice
    std::vector<std::string> excludes;  ///< further sources that it must not be combined with
  };

  explicit Term(Description description) : description_(std::move(description)) {}
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;
  virtual ~Term() = default;

  [[nodiscard]] const Description& about() const { return description_; }

  /// What the term needs of the spectra. It must be linear in them, so that it folds into the emulator.
  [[nodiscard]] virtual Eigen::MatrixXd project(const Spectra& spectra) const { return {0, spectra.values.cols()}; }
  [[nodiscard]] virtual Eigen::Index projected_size() const { return 0; }

  virtual void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& projected,
                       Eigen::Ref<Eigen::VectorXd> prediction) const = 0;

  [[nodiscard]] virtual Comparison compare(const VectorView& observed, const VectorView& prediction,
                                           const MatrixView& tangents, bool with_pull) const;

  /// Without the offset.
  [[nodiscard]] virtual double chi2(const VectorView& observed, const VectorView& prediction) const;

  /// A repeat of the experiment, if `prediction` is the truth.
  [[nodiscard]] virtual Eigen::VectorXd draw(const VectorView& prediction, const kernel::Key& key) const;

 private:
  Description description_;
};

using Terms = std::vector<std::unique_ptr<const Term>>;

}  // namespace cosmobelt
