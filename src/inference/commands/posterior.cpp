#include "inference/bayes/marginal.hpp"
#include "inference/bayes/modes.hpp"
#include "inference/best_fit.hpp"
#include "inference/commands/job.hpp"

namespace cosmobelt {
namespace {

Range prior_range(const Space& space, Param param) {
  return space.has_range(param) ? space.range_of(param) : Range{-kInfinity, kInfinity, Limit::bound, Limit::bound};
}

std::vector<Param> varying_params(const WideModel& model, const Chains& chains) {
  std::vector<Param> params = reported_params(model);
  std::erase_if(params, [&](Param param) {
    const auto [lowest, highest] =
        std::ranges::minmax(chains.points, {}, [&](const Point& point) { return point[param]; });
    const ParamSpec* spec = find_spec(model.study().params, param);
    if (spec == nullptr && (param == Param::h || param == Param::H0)) {
      spec = find_spec(model.study().params, param == Param::h ? Param::H0 : Param::h);
    }
    return (spec != nullptr && spec->fixed) || lowest[param] == highest[param];
  });
  return params;
}

/// GetDist's plain-text format, with the root chains/chain.
void write_chains(Job& job, const Chains& chains, const std::vector<Param>& params) {
  const fs::path folder = job.folder.claim(ResultFolder::kChains);
  fs::create_directories(folder);
  remove_unfinished_files(folder);
  std::string names;
  std::string ranges;
  for (const Param param : params) {
    const Range range = prior_range(job.model.space(), param);
    const auto limit = [](double value) { return std::isinf(value) ? "N" : fmt::format("{}", value); };
    names += fmt::format("{}{}\n", name_of(param), job.model.space().index_of(param) < 0 ? "*" : "");
    ranges += fmt::format("{} {} {}\n", name_of(param), limit(range.lower), limit(range.upper));
  }
  write_file(folder / "chain.paramnames", names);
  write_file(folder / "chain.ranges", ranges);
  const Eigen::Index length = chains.weights.size() / Chains::kCount;
  for (int c = 0; c < Chains::kCount; ++c) {
    std::string text;
    for (Eigen::Index i = c * length; i < (c + 1) * length; ++i) {
      text += fmt::format("{:.6g} {:.9g}", chains.weights[i], (chains.chi2[i] + job.model.likelihood().offset()) / 2);
      for (const Param param : params) text += fmt::format(" {:.9g}", chains.points[i][param]);
      text += '\n';
    }
    write_file(folder / fmt::format("chain_{}.txt", c + 1), text);
  }
}

void add_chain_problems(Job& job, const Chains& chains) {
  const auto samples = static_cast<double>(chains.weights.size());
  if (!(chains.r_minus_1 < kConvergedChains)) {
    job.add_problem(fmt::format("the chains have not converged (R - 1 = {:.2g}); raise `samples`", chains.r_minus_1));
  }
  if (!(chains.get_weight_efficiency() > 0.8)) {
    job.add_problem(
        "the compiled model is too far from the emulator for the chains to be reweighted; fix the parameters that the "
        "data do not constrain");
  }
  const auto& emulator = job.model.emulator();
  const auto is_untrained = [&](const Point& point) { return !emulator->covers_expansion(point); };
  if (emulator && emulator->limits_h() &&
      static_cast<double>(std::ranges::count_if(chains.points, is_untrained)) > 1e-3 * samples) {
    job.add_problem(untrained_h(job.model, "more than one sample in a thousand"));
  }
  const Space& space = job.model.space();
  constexpr double kNear = 0.05;  // in w0 + wa
  if (static_cast<double>(
          ((chains.y.transpose() * space.slant().normal).array() > space.slant().edge - kNear).count()) >
      1e-3 * samples) {
    job.add_problem(fmt::format(
        "the posterior is cut off by the emulator's edge at w0 + wa = {}; add data that constrain them, or fix one",
        kMaxEarlyW));
  }
}

/// The fits at the local minima of the profile, and the best fit.
std::vector<Minimum> list_profile_minima(Profile& profile) {
  const std::vector<double> nodes = profile.nodes();
  const auto get_chi2 = [&](std::size_t i) { return i < nodes.size() ? profile.try_at(nodes[i]).chi2 : kInfinity; };
  std::vector<Minimum> minima;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if ((i == 0 || get_chi2(i) < get_chi2(i - 1)) && get_chi2(i) <= get_chi2(i + 1) && get_chi2(i) < kInfinity) {
      minima.push_back(profile.try_at(nodes[i]));
    }
  }
  minima.push_back(profile.best());
  return minima;
}

std::vector<Marginal> make_marginals(const Space& space, const Chains& chains, const std::vector<Param>& params) {
  std::vector<Marginal> marginals;
  marginals.reserve(params.size());
  for (const Param param : params) marginals.emplace_back(chains, param, prior_range(space, param));
  for (const Marginal& source : marginals) {
    if (source.is_constrained()) continue;
    for (Marginal& marginal : marginals) marginal.inherit_lack_of_limits(source);
  }
  return marginals;
}

/// By the interval that needs most. One that `max_samples` cannot resolve is left out.
double estimate_sample_growth(const WideModel& model, const Chains& chains, double max_samples) {
  double growth = 1;
  for (const Marginal& marginal : make_marginals(model.space(), chains, varying_params(model, chains))) {
    for (const double level : model.study().levels) {
      if (marginal.get_min_samples(level) <= max_samples) growth = std::max(growth, marginal.estimate_growth(level));
    }
  }
  return growth;
}

void add_marginals(Job& job, const Chains& chains, const std::vector<Param>& params, Json& posterior) {
  constexpr double kNegligible = 0.02;  // of the peak's density; a Gaussian has 0.3% beyond it
  const Study& study = job.model.study();
  const auto samples = static_cast<double>(chains.weights.size());
  std::optional<std::string> unresolved;
  double max_growth = 1;
  posterior["active_bounds"] = Json::array();
  const std::vector<Marginal> marginals = make_marginals(job.model.space(), chains, params);
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Param param = params[i];
    const Range range = prior_range(job.model.space(), param);
    const Marginal& marginal = marginals[i];
    Json& entry = posterior["params"][name_of(param)] = marginal.to_json();
    for (const double level : study.levels) {
      const Interval interval = marginal.interval(level);
      entry["intervals"].push_back(to_json(interval));
      if (study.interests.size() == 1 && study.interests[0].param == param) job.add_intervals({&interval, 1});
      if (const double growth = marginal.estimate_growth(level); growth > max_growth) {
        max_growth = growth;
        unresolved = fmt::format(
            "{} samples are too few for the credible interval of {} at level {}, which needs about {:.1e}; raise "
            "`samples`, or choose another level",
            samples, name_of(param), level, growth * samples);
      }
    }
    const auto [low, high] = marginal.end_densities();
    for (const auto& [density, value, kind] :
         {std::tuple(low, range.lower, range.below), std::tuple(high, range.upper, range.above)}) {
      if (density <= kNegligible) continue;
      if (kind != Limit::bound) {
        job.add_problem(fmt::format("the posterior of {} is cut off by the emulator's edge at {:.6g}; {}",
                                    name_of(param), value, get_domain_remedy(job.model)));
      } else if (!std::ranges::contains(posterior["active_bounds"], Json(name_of(param)))) {
        posterior["active_bounds"].push_back(name_of(param));
      }
    }
  }
  job.add_problem(unresolved);
}

}  // namespace

Json run_posterior(const fs::path& study_file, const Options& options) {
  Job job("posterior", study_file, study_file.stem(), options);
  job.require_residuals();
  const WideModel& model = job.model;
  const Study& study = model.study();
  const GlobalFitter fitter(model);
  std::vector<Minimum> modes;
  std::optional<Profile> profile;
  if (study.interests.size() == 1) {
    job.add_profile(profile.emplace(fitter));
    modes = find_modes(fitter, list_profile_minima(*profile), options.threads);
    if (const double drop = profile->best().chi2 - modes.front().chi2; drop > 0.01) {
      job.add_problem(
          fmt::format("the profile missed a minimum that is {:.3g} lower in chi2; include {} = {:.6g} in the scan",
                      drop, name_of(profile->param()), model.point(modes.front().y)[profile->param()]));
    }
  } else {
    const Minimum best = fitter.fit(model.likelihood().data(), model.space().bounds(), model.space().standard());
    modes = find_modes(fitter, {best}, options.threads);
    job.add_best_fit(modes.front());
    job.checks.check_point(modes.front().y);
  }
  if (modes.size() > kMaxModes) {
    job.add_problem(
        fmt::format("chi2 has more than {} separate minima, too many to weigh; fix some parameters", kMaxModes));
    modes.resize(kMaxModes);
  }

  const Chains chains = sample_posterior(fitter, modes, options.threads, [&](const Chains& drawn, double max_samples) {
    return estimate_sample_growth(model, drawn, max_samples);
  });
  const std::vector<Param> params = varying_params(model, chains);
  write_chains(job, chains, params);
  add_chain_problems(job, chains);
  Json posterior = {{"samples", chains.weights.size()}, {"R_minus_1", chains.r_minus_1}};
  for (std::size_t k = 0; k < modes.size(); ++k) {
    if (chains.mode_weights[k] == 0) continue;
    posterior["modes"].push_back({{"weight", chains.mode_weights[k]},
                                  {"chi2", modes[k].chi2 + model.likelihood().offset()},
                                  {"params", params_to_json(model, modes[k].y)}});
  }
  add_marginals(job, chains, params, posterior);
  job.summary["posterior"] = posterior;
  if (profile) job.check_ends();
  return job.finish();
}

}  // namespace cosmobelt
