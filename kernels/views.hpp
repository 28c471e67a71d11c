// What the kernels read and write: flat structs without pointers, so that one copy moves them to a
// GPU or a file. Every row of weights starts on a multiple of 16 bytes.
#pragma once

#include <cstdint>

namespace cosmobelt::kernel {

constexpr int kMaxParams = 16;
constexpr int kMaxHidden = 64;
constexpr int kMaxRows = 60;  ///< a multiple of every tile height
constexpr int kMaxScales = 4;
constexpr int kMaxScouts = 20;
constexpr int kMaxSkyDraws = 384;
constexpr int kQuantileTerms = 12;
constexpr int kSearchChains = 16;

static_assert(kMaxParams % 4 == 0 && kMaxHidden % 4 == 0 && kMaxRows % 4 == 0 && kQuantileTerms % 4 == 0);

/// Stands in for "no limit" and "no fit yet"; finite, so that differences of it are not NaN.
constexpr float kHuge = 1e30F;

/// A fit has converged once its predicted drop in chi2 is below this. Absolute, because intervals
/// come from chi2 differences.
constexpr float kDropTolerance = 2e-4F;

/// Values of t closer than this are tied: two fits' tolerance plus single-precision rounding.
constexpr float kTieTolerance = 1e-3F;

/// Names a sequence of random draws. Lane i draws for index + i.
struct Key {
  std::uint64_t seed;
  std::uint64_t index;
  std::uint32_t stream;
};

/// One output of the network: bias + linear . y + weight . units(y).
struct alignas(16) Output {
  float linear[kMaxParams];
  float weight[kMaxHidden];
  float bias;
};

/// A study's whitened, compressed prediction, as a function of coordinates y in [-1, 1]:
///
///     m_k(y) = s rows_k(y) + (s - 1) centre_k,   s = exp(log_scale[scale_of_k] . y),
///
/// with units_j(y) = a / sqrt(1 + a^2), a = hidden_bias_j + hidden_weight_j . y. The scale s carries the
/// amplitude and calibration exactly, and the form keeps m near zero so that floats suffice.
/// Unused entries are zero.
struct Model {
  int n_params;
  int n_hidden;
  int n_rows;
  int n_scales;
  int pivot;  ///< the coordinate that moves to hold `derived` at a limit; -1 without a derived parameter
  /// For a survey. Its last row has no noise, and J^T J is its Fisher matrix only near the centre.
  bool is_sky;
  float flat_valley;  ///< the change in chi2 within which scouts may miss a dip; 0 where pilot toys find none
  alignas(16) float hidden_bias[kMaxHidden];
  float hidden_weight[kMaxHidden][kMaxParams];
  float log_scale[kMaxScales][kMaxParams];
  int scale_of[kMaxRows];
  float centre[kMaxRows];
  Output rows[kMaxRows];
  Output derived;  ///< a derived parameter, in units of its error
};

/// Where a fit may go. Equal limits pin a coordinate or the derived parameter.
struct Region {
  float lower[kMaxParams];
  float upper[kMaxParams];
  float edge_below[kMaxParams];  ///< a fit that ends below this was stopped by the emulator's domain
  float edge_above[kMaxParams];
  float slant[kMaxParams];  ///< and so was one that ends with slant . y above slant_edge
  float slant_edge;
  float derived_lower;
  float derived_upper;
  int curved;  ///< a free coordinate along which chi2 may have several minima, or -1
};

/// The model linearised at one point of the valley floor: with r = data - prediction and
/// u = basis r, the fit nearby is y + response u and has chi2 = |r|^2 - |u|^2.
struct alignas(16) Scout {
  float y[kMaxParams];
  float prediction[kMaxRows];
  float basis[kMaxRows][kMaxParams];
  float response[kMaxParams][kMaxParams];
};

struct Problem {
  Region region;
  int n_scouts;  ///< in order along the curved coordinate
  Scout scouts[kMaxScouts];
};

struct Schedule {
  int chains = 6;  ///< spread along the curved coordinate; without one, a single chain runs
  int steps = 700;
};

enum class Minimizer : std::uint8_t { lm, anneal, anneal_then_lm };

/// A survey's noise: root n for unit normals n, plus weight w for the Wishart variables w of its exact bins.
struct SkyNoise {
  /// What a variable is: of one field; or, in a row of three for two fields, the cross and then the second.
  enum class Kind : std::uint8_t { first, cross, second };

  int count;
  Kind kind[kMaxSkyDraws];
  /// Polynomials in a unit normal. They give the cube root of a gamma variable, or for `cross` a scaled normal.
  alignas(16) float quantile[kMaxSkyDraws][kQuantileTerms];
  float weight[kMaxSkyDraws][kMaxRows];
  float root[kMaxRows][kMaxRows];  ///< symmetric
};

/// All toys of one scan point.
struct ToyJob {
  std::uint64_t seed;
  Minimizer minimizer;
  Schedule schedule;
  float noise;   ///< 1, except in the pilot runs that map out where toys go
  int interest;  ///< coordinate whose free fit is reported; -1 reports the derived parameter
  float truth[kMaxParams];
  float asimov[kMaxRows];
  Problem conditional;
  Problem free;
  SkyNoise sky;
};

constexpr std::uint32_t kFailed = 1;
constexpr std::uint32_t kFreeAtEdge = 2;
constexpr std::uint32_t kConditionalAtEdge = 4;
constexpr std::uint32_t kRescued = 8;

struct ToyResult {
  float t;
  float estimate;
  float chi2;  ///< of the free fit, in the compressed space
  std::uint32_t flags;

  [[nodiscard]] constexpr bool failed() const { return (flags & kFailed) != 0; }
  /// Whether it counts against a hypothesis being rejected at this observed t. Ties and failures do.
  [[nodiscard]] constexpr bool reaches(double observed) const { return failed() || t >= observed - kTieTolerance; }
};

struct ToyPoints {
  float conditional[kMaxParams];
  float free[kMaxParams];
};

/// A global search for the minimum of one data vector: from each start, so many annealing steps and then descent.
struct SearchJob {
  Region region;
  int steps;
  float starts[kMaxParams][kSearchChains];
  float data[kMaxRows];
};

struct ChainResult {
  float chi2;
  float y[kMaxParams];
};

}  // namespace cosmobelt::kernel
