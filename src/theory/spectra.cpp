#include "theory/spectra.hpp"

#include <algorithm>

namespace cosmobelt {
namespace {

constexpr int kTT = static_cast<int>(Spectrum::TT);
constexpr int kTE = static_cast<int>(Spectrum::TE);
constexpr int kEE = static_cast<int>(Spectrum::EE);

}  // namespace

const std::vector<std::string>& spectrum_names() {
  static const std::vector<std::string> names = {"TT", "TE", "EE", "BB", "PP"};
  return names;
}

Spectra Spectra::resized(int highest) const {
  Spectra result(highest, values.cols());
  const int shared = std::min(l_max, highest) + 1;
  for (int s = 0; s < kSpectrumCount; ++s) {
    const auto spectrum = static_cast<Spectrum>(s);
    result.values.middleRows(result.row(spectrum, 0), shared) = values.middleRows(row(spectrum, 0), shared);
  }
  return result;
}

std::vector<int> multipole_nodes(int l_max) {
  std::vector<int> nodes;
  for (int l = 2; l < l_max - 4; l += std::clamp(l / 16, 1, 10)) nodes.push_back(l);
  nodes.push_back(l_max);
  return nodes;
}

Eigen::VectorXd sample_at_nodes(const Spectra& spectra, const std::vector<int>& nodes) {
  Eigen::VectorXd samples(kSpectrumCount * nodes.size());
  Eigen::Index next = 0;
  for (int s = 0; s < kSpectrumCount; ++s) {
    for (const int l : nodes) samples[next++] = spectra(static_cast<Spectrum>(s), l);
  }
  return samples;
}

Spectra interpolate_nodes(const Eigen::Ref<const Eigen::MatrixXd>& samples, const std::vector<int>& nodes) {
  constexpr int kOrder = 6;
  const auto count = std::ssize(nodes);
  Spectra spectra(nodes.back(), samples.cols());
  std::vector<Eigen::Index> first(spectra.l_max + 1);
  Eigen::Matrix<double, kOrder, Eigen::Dynamic> weights = Eigen::MatrixXd::Ones(kOrder, spectra.l_max + 1);
  for (int l = nodes.front(); l <= spectra.l_max; ++l) {
    first[l] =
        std::clamp(std::ranges::upper_bound(nodes, l) - nodes.begin() - kOrder / 2, Eigen::Index{0}, count - kOrder);
    const int* node = &nodes[first[l]];
    for (int i = 0; i < kOrder; ++i) {
      for (int j = 0; j < kOrder; ++j) {
        if (j != i) weights(i, l) *= static_cast<double>(l - node[j]) / (node[i] - node[j]);
      }
    }
  }
  for (Eigen::Index model = 0; model < samples.cols(); ++model) {
    for (int s = 0; s < kSpectrumCount; ++s) {
      for (int l = nodes.front(); l <= spectra.l_max; ++l) {
        spectra.values(spectra.row(static_cast<Spectrum>(s), l), model) =
            weights.col(l).dot(samples.col(model).segment<kOrder>(s * count + first[l]));
      }
    }
  }
  return spectra;
}

Eigen::MatrixXd encode_spectra(Eigen::MatrixXd samples, Eigen::Index nodes) {
  const auto part = [&](Eigen::Index s) { return samples.middleRows(s * nodes, nodes).array(); };
  part(kTE) /= (part(kTT) * part(kEE)).sqrt();
  for (Eigen::Index s = 0; s < samples.rows() / nodes; ++s) {
    if (s != kTE) part(s) = part(s).log();
  }
  return samples;
}

Eigen::MatrixXd decode_spectra(Eigen::MatrixXd encoded, Eigen::Index nodes) {
  const auto part = [&](Eigen::Index s) { return encoded.middleRows(s * nodes, nodes).array(); };
  for (Eigen::Index s = 0; s < encoded.rows() / nodes; ++s) {
    if (s != kTE) part(s) = part(s).exp();
  }
  part(kTE) *= (part(kTT) * part(kEE)).sqrt();
  return encoded;
}

}  // namespace cosmobelt
