#include "likelihood/bandpowers/simulated.hpp"

#include <algorithm>
#include <cmath>

#include "io/draws.hpp"
#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/surveys/noise.hpp"

namespace cosmobelt {
namespace {

double noise_power(const std::vector<double>& beams, const std::vector<double>& depths, int l) {
  using View = Eigen::Map<const Eigen::ArrayXd>;
  return white_noise(View(beams.data(), std::ssize(beams)), View(depths.data(), std::ssize(depths)), l);
}

Survey read_survey(const Setting& entry) {
  const auto channels = [&](const std::string& key) {
    std::vector<double> values;
    for (const Setting& item : entry.at(key).items()) values.push_back(item.positive());
    if (values.size() != entry.at("beam_arcmin").items().size()) entry.at(key).fail("needs one value for each beam");
    return values;
  };
  Survey survey{channels("beam_arcmin"), channels("noise_T"), channels("noise_P"), entry.at("f_sky").positive()};
  if (survey.f_sky > 1) entry.at("f_sky").fail("is a fraction; give at most 1");
  return survey;
}

}  // namespace

Eigen::Matrix3d Survey::covariance(const Spectra& truth, int l) const {
  const double tt = truth(Spectrum::TT, l) + noise_power(beam_arcmin, noise_t, l);
  const double ee = truth(Spectrum::EE, l) + noise_power(beam_arcmin, noise_p, l);
  const double te = truth(Spectrum::TE, l);
  const Eigen::Matrix3d products{
      {tt * tt, tt * te, te * te}, {tt * te, (tt * ee + te * te) / 2, ee * te}, {te * te, ee * te, ee * ee}};
  return 2 * products / ((2 * l + 1) * f_sky);
}

std::unique_ptr<const Term> simulate_bandpowers(const Setting& entry, TermContext& context) {
  entry.allow_only({"type", "beam_arcmin", "noise_T", "noise_P", "f_sky", "l_min", "l_max", "bin_width", "noise_seed"});
  const Survey survey = read_survey(entry);
  const auto l_min = static_cast<int>(entry.at("l_min").integer(2, context.l_max));
  const auto l_max = static_cast<int>(entry.at("l_max").integer(l_min, context.l_max));
  const auto width = static_cast<int>(entry.at("bin_width").integer(1, 1000));
  const Eigen::Index size = Eigen::Index{3} * ((l_max - l_min) / width + 1);
  if (size > kMaxBands) {
    entry.at("bin_width").fail(fmt::format("gives {} bands, above the limit of {}; widen the bins", size, kMaxBands));
  }
  Json settings = {{"type", kSimulatedBandpowers},
                   {"beam_arcmin", survey.beam_arcmin},
                   {"noise_T", survey.noise_t},
                   {"noise_P", survey.noise_p},
                   {"f_sky", survey.f_sky},
                   {"l_min", l_min},
                   {"l_max", l_max},
                   {"bin_width", width}};

  const TrueSky sky = context.truth();
  Spectra truth = sky.scalars;
  truth.values += sky.tensors.values;
  Bandpowers bandpowers{.root = Eigen::MatrixXd::Zero(size, size)};
  for (int first = l_min; first <= l_max; first += width) {
    const int last = std::min(first + width - 1, l_max);
    Eigen::Matrix3d sum = Eigen::Matrix3d::Zero();
    for (int l = first; l <= last; ++l) sum += survey.covariance(truth, l);
    const auto row = std::ssize(bandpowers.bands);
    bandpowers.root.block<3, 3>(row, row) = covariance_root(sum, entry.key()) / (last - first + 1);
    for (const Spectrum s : {Spectrum::TT, Spectrum::TE, Spectrum::EE}) {
      bandpowers.bands.push_back(Band::flat(s, first, last));
    }
  }
  bandpowers.values = bin_spectra(bandpowers.bands, truth);
  if (const Setting* seed = entry.find("noise_seed")) {
    settings["noise_seed"] = seed->integer(0, std::int64_t{1} << 53U);
    bandpowers.values += bandpowers.root * normal_draws({settings["noise_seed"], 0, kernel::kSetupStream}, size);
  }
  return make_bandpower_term({.name = entry.key(), .settings = settings, .simulated = true}, std::move(bandpowers));
}

}  // namespace cosmobelt
