// evaluate, fit and profile.
#include <fmt/ranges.h>

#include "inference/best_fit.hpp"
#include "inference/commands/construction.hpp"
#include "inference/goodness_of_fit.hpp"

namespace cosmobelt {
namespace {

void require_all_fixed(const WideModel& model) {
  const auto& tie = model.space().tie();
  const bool fixed_by_tie = tie && tie->lower == tie->upper;
  std::vector<std::string> free;
  for (int p = 0; p < model.space().size(); ++p) {
    const Param param = model.space().coordinates()[p].axis.param;
    if (!fixed_by_tie || p != tie->pivot) {
      free.push_back(name_of(param == Param::ln_A_s_damped ? Param::ln_A_s_1e10 : param));
    }
  }
  if (free.empty()) return;
  const Setting* params = model.study().root.find("params");
  (params != nullptr ? *params : model.study().root)
      .fail(fmt::format("`evaluate` needs every parameter fixed; give a number for {}, or use `fit`",
                        fmt::join(free, ", ")));
}

/// A study of distances alone may leave the primordial spectrum unstated.
bool determines_spectra(const Study& study) {
  return std::ranges::all_of(all_params(), [&](const ParamInfo& known) {
    return known.role != Role::lcdm || find_spec(study.params, known.param) != nullptr;
  });
}

std::string spectra_table(const Spectra& spectra) {
  std::string text =
      "# l TT TE EE BB PP\n# lensed l(l+1) C_l / 2pi in uK^2, uncalibrated; PP is [l(l+1)]^2 C_l^phiphi / 2pi\n";
  for (int l = 2; l <= spectra.l_max; ++l) {
    text += std::to_string(l);
    for (int s = 0; s < kSpectrumCount; ++s) text += fmt::format(" {:.10e}", spectra(static_cast<Spectrum>(s), l));
    text += '\n';
  }
  return text;
}

}  // namespace

Json run_evaluate(const fs::path& study, const Options& options) {
  Job job("evaluate", study, study.stem(), options);
  require_all_fixed(job.model);
  const Eigen::VectorXd y = only_point(job.model.space(), job.model.objective());
  if (!job.model.has_trained_h(y)) job.model.study().root.fail(untrained_h(job.model, "the point"));
  job.summary.update(fit_to_json(job.model, y));
  job.checks.check_point(y);
  const auto& emulator = job.model.emulator();
  if (emulator && determines_spectra(job.model.study())) {
    write_file(job.folder.claim(ResultFolder::kSpectra),
               spectra_table(emulated_spectra(*emulator, job.model.point(y))));
  }
  return job.finish();
}

Json run_fit(const fs::path& study, const Options& options) {
  Job job("fit", study, study.stem(), options);
  const Space& space = job.model.space();
  const GlobalFitter fitter(job.model);
  const Minimum best = fitter.fit(job.model.likelihood().data(), space.bounds(), space.standard());
  job.add_best_fit(best);
  job.summary["best_fit"].update(hessian_errors(fitter, best.y));
  if (job.model.likelihood().without_generator() == nullptr) {
    const auto toys = job.prepare_toys(fitter, {{best.y, space.bounds(), space.bounds(), 0}}, false);
    const GoodnessOfFit goodness = goodness_of_fit(*toys, best.y);
    job.summary["goodness_of_fit"] = goodness.summary;
    for (const std::string& problem : goodness.problems) job.add_problem(problem);
  }
  job.checks.check_point(best.y);
  return job.finish();
}

Json run_profile(const fs::path& study, const Options& options) {
  Job job("profile", study, study.stem(), options);
  const GlobalFitter fitter(job.model);
  if (job.model.study().interests.size() == 2) {
    add_surface(job, Surface(fitter, options.threads));
    return job.finish();
  }
  Profile profile(fitter);
  job.add_profile(profile);
  job.check_ends();
  return job.finish();
}

}  // namespace cosmobelt
