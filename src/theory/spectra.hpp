// Lensed CMB spectra, and the multipoles at which emulators and training sets hold them.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <vector>

namespace cosmobelt {

/// D_l = l(l+1) C_l / 2pi in uK^2; PP is [l(l+1)]^2 C_l^phiphi / 2pi.
enum class Spectrum : std::uint8_t { TT, TE, EE, BB, PP };
constexpr int kSpectrumCount = 5;
const std::vector<std::string>& spectrum_names();

/// One column a model; each column holds the five spectra, one after the other, from l = 0.
struct Spectra {
  Spectra(int highest, Eigen::Index models)
      : l_max(highest), values(Eigen::MatrixXd::Zero(Eigen::Index{kSpectrumCount} * (highest + 1), models)) {}

  [[nodiscard]] Eigen::Index row(Spectrum spectrum, int l) const {
    return static_cast<Eigen::Index>(spectrum) * (l_max + 1) + l;
  }
  double& operator()(Spectrum spectrum, int l) { return values(row(spectrum, l), 0); }
  double operator()(Spectrum spectrum, int l) const { return values(row(spectrum, l), 0); }

  /// Cut at another l_max, or padded with zeros up to it.
  [[nodiscard]] Spectra resized(int highest) const;

  int l_max;
  Eigen::MatrixXd values;
  bool are_tensors = false;  ///< tensors are projected apart, because delensing leaves their BB alone
};

/// Every l up to 32, then steps that grow to 10: half of CLASS's own spacing.
std::vector<int> multipole_nodes(int l_max);

/// The first model's five spectra at the nodes, one after the other.
Eigen::VectorXd sample_at_nodes(const Spectra& spectra, const std::vector<int>& nodes);

/// The inverse, for each column, by six-point Lagrange interpolation.
Spectra interpolate_nodes(const Eigen::Ref<const Eigen::MatrixXd>& samples, const std::vector<int>& nodes);

/// A smoother form of samples at so many nodes: TE / sqrt(TT EE), and the logarithms of the others. Rows after the last
/// whole spectrum stay as they are.
Eigen::MatrixXd encode_spectra(Eigen::MatrixXd samples, Eigen::Index nodes);
Eigen::MatrixXd decode_spectra(Eigen::MatrixXd encoded, Eigen::Index nodes);

}  // namespace cosmobelt
