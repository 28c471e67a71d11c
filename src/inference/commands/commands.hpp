// The commands: options go in, and the summary that was written to the result folder comes out.
#pragma once

#include "inference/commands/options.hpp"
#include "io/document.hpp"

namespace cosmobelt {

Json run_evaluate(const fs::path& study, const Options& options);
Json run_fit(const fs::path& study, const Options& options);
Json run_profile(const fs::path& study, const Options& options);
Json run_neyman(const fs::path& study, const Options& options);
Json run_diagnose(const fs::path& study, const Options& options);
Json run_significance(const fs::path& study, const Options& options);
Json run_forecast(const fs::path& study, const Options& options);
Json run_posterior(const fs::path& study, const Options& options);
Json run_verify(const fs::path& study, const Options& options);

struct StudyCommand {
  const char* name;
  const char* help;
  Json (*run)(const fs::path&, const Options&);
};
inline constexpr std::array<StudyCommand, 9> kStudyCommands = {{
    {"evaluate", "chi2 and spectra at the point that the study fixes", run_evaluate},
    {"fit", "Best fit, Hessian errors and goodness of fit", run_fit},
    {"profile", "Profile likelihood, with graphical and boundary-corrected intervals", run_profile},
    {"neyman", "The profile, and the full Neyman construction with toys", run_neyman},
    {"diagnose", "May Wilks's theorem be used? Toys at the true points against the formulae", run_diagnose},
    {"significance", "The p-value of the null point, by plain and importance-sampled toys", run_significance},
    {"forecast", "Fisher, Asimov and toy expectations at the true point", run_forecast},
    {"posterior", "Bayesian intervals for comparison, with chains for GetDist", run_posterior},
    {"verify", "The emulator beside exact CLASS: accuracy and time", run_verify},
}};

/// Joins the shards of one `neyman` study, and runs the checks that shards leave out.
Json run_merge(const std::vector<fs::path>& folders, const Options& options);

}  // namespace cosmobelt
