#include "likelihood/bmodes/foregrounds.hpp"

#include "likelihood/bmodes/matrix_spectra.hpp"
#include "theory/chebyshev.hpp"

namespace cosmobelt {
namespace {

constexpr double kKelvinPerGigahertz = 6.62607015e-34 / 1.380649e-23 * 1e9;
constexpr double kPivotMultipole = 80;

// Enough for 1e-6 in chi2, with Planck's bandpasses of 10 to 1000 GHz and with decorrelation that grows as l^2.
constexpr int kFrequencyNodes = 28;
constexpr int kMultipoleNodes = 48;

/// The change of intensity with the CMB's temperature, up to a constant.
double cmb_response(double frequency) {
  const double x = kKelvinPerGigahertz * frequency / 2.7255;
  return std::pow(frequency, 4) * std::exp(x) / std::pow(std::expm1(x), 2);
}

}  // namespace

Foregrounds::Foregrounds(const Setting& entry, const DatasetFile& dataset, const std::vector<SkyMap>& maps,
                         const Eigen::MatrixXd& windows, Decorrelation growth, TermContext& context) {
  for (const auto& [name, is_e_mode] : maps) {
    const fs::path file = dataset.path(fmt::format("bandpass[{}]", name));
    const Eigen::ArrayXXd table = context.table(entry, file, 3, 2);
    const Eigen::Index n = table.rows();
    const Eigen::ArrayXd nu = table.col(0);
    Eigen::ArrayXd widths(n);
    widths << nu[1] - nu[0], (nu.tail(n - 2) - nu.head(n - 2)) / 2, nu[n - 1] - nu[n - 2];
    const Eigen::ArrayXd response = table.col(1) * widths;
    if (nu[0] <= 0 || (widths <= 0).any() || response.sum() <= 0) {
      throw InputError("{}: needs rising frequencies in GHz and a positive response; restore the file", file.string());
    }
    const Chebyshev band(nu.log(), std::log(nu[0]), std::log(nu[n - 1]), kFrequencyNodes);
    Channel& channel = channels_.emplace_back(
        is_e_mode, std::nullopt, (nu * response).sum() / response.sum(), band.nodes,
        band.weights.transpose() * response.matrix() / (response * nu.unaryExpr(&cmb_response)).sum());
    for (const Param error : {Param::gamma_220, Param::gamma_150, Param::gamma_95}) {
      if (name.contains(name_of(error).substr(std::strlen("gamma_")))) channel.centre_error = error;
    }
  }
  const Eigen::ArrayXd x =
      (Eigen::ArrayXd::LinSpaced(windows.cols(), dataset.integer("cl_lmin"), dataset.integer("cl_lmax")) /
       kPivotMultipole)
          .log();
  const Chebyshev multipoles(x, x.minCoeff(), x.maxCoeff(), kMultipoleNodes);
  log_multipoles_ = multipoles.nodes;
  weights_ = (windows * multipoles.weights).transpose();
  const auto component = [&](const std::string& name, double pivot, double low, double high, double power) {
    return Component{dataset.positive("fpivot_" + name, pivot),
                     std::log(dataset.positive(fmt::format("fpivot_{}_decorr(2)", name), high) /
                              dataset.positive(fmt::format("fpivot_{}_decorr(1)", name), low)),
                     (power * log_multipoles_).exp()};
  };
  dust_ = component("dust", 353, 217, 353, growth.dust);
  sync_ = component("sync", 23, 23, 33, growth.sync);
}

void Foregrounds::add_to(const Point& point, Eigen::Ref<Eigen::VectorXd> bandpowers) const {
  using enum Param;
  using Nodes = Eigen::Array<double, kMultipoleNodes, 1>;
  const auto grey_body = [&](double log_nu) {
    return std::exp((3 + point[BBbetadust]) * log_nu) /
           std::expm1(kKelvinPerGigahertz * std::exp(log_nu) / point[BBTdust]);
  };
  const auto power_law = [&](double log_nu) { return std::exp((2 + point[BBbetasync]) * log_nu); };

  // Each map's amplitudes, as roots of D_l at l = 80.
  const Eigen::Index maps = std::ssize(channels_);
  MapArray dust(maps);
  MapArray sync(maps);
  MapArray log_centres(maps);
  for (Eigen::Index i = 0; i < maps; ++i) {
    const Channel& channel = channels_[i];
    const double centre =
        channel.centre * (channel.centre_error ? 1 + point[gamma_corr] + point[*channel.centre_error] : 1);
    log_centres[i] = std::log(centre);
    const auto scaling = [&](const auto& intensity, double pivot) {
      const auto in_kelvin = [&](double nu) { return intensity(std::log(nu)) / cmb_response(nu); };
      const double shift = centre == channel.centre ? 1 : in_kelvin(centre) / in_kelvin(channel.centre);
      return (channel.weights * channel.log_frequency.unaryExpr(intensity)).sum() / in_kelvin(pivot) * shift;
    };
    dust[i] = scaling(grey_body, dust_.pivot) * std::sqrt(point[BBdust] * (channel.is_e_mode ? point[EEtoBB_dust] : 1));
    sync[i] = scaling(power_law, sync_.pivot) * std::sqrt(point[BBsync] * (channel.is_e_mode ? point[EEtoBB_sync] : 1));
  }

  const Nodes dust_shape = (point[BBalphadust] * log_multipoles_).exp();
  const Nodes sync_shape = (point[BBalphasync] * log_multipoles_).exp();
  const Nodes cross_shape = point[BBdustsynccorr] * (dust_shape * sync_shape).sqrt();
  for_each_pair(maps, [&](auto position, auto i, auto j) {
    if (channels_[i].is_e_mode != channels_[j].is_e_mode) return;
    const auto decorrelated = [&](const Nodes& shape, const Component& component, double delta) -> Nodes {
      if (delta == 1) return shape;
      const double distance = std::pow((log_centres[i] - log_centres[j]) / component.log_separation, 2);
      const Nodes kept = (std::log(std::min(delta, 2 - delta)) * distance * component.growth).exp();
      return shape * (delta < 1 ? kept : (2 - kept).eval());
    };
    const Nodes total = dust[i] * dust[j] * decorrelated(dust_shape, dust_, point[delta_dust]) +
                        sync[i] * sync[j] * decorrelated(sync_shape, sync_, point[delta_sync]) +
                        (dust[i] * sync[j] + sync[i] * dust[j]) * cross_shape;
    for (Eigen::Index row = position; row < weights_.cols(); row += pair_count(maps)) {
      bandpowers[row] += weights_.col(row).head<kMultipoleNodes>().dot(total.matrix());
    }
  });
}

}  // namespace cosmobelt
