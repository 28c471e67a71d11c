// Gaussian BAO: 6dF (arXiv:1106.3366), BOSS DR12 (1607.03155), eBOSS DR16 (2007.08991), DESI DR1
// (2404.03002) and DR2 (2503.14738).
#include "io/text.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/distances/bao_sources.hpp"
#include "likelihood/distances/gaussian_data.hpp"

namespace cosmobelt {
namespace {

using namespace bao;

struct Release {
  std::string measurements;
  std::string covariance;
  std::size_t rows;
  std::vector<std::string> sources;
  double r_d_unit = 1;
};

NamedLikelihood from_files(const std::string& known_as, const Release& release) {
  const auto load = [release](const Setting& entry, const std::string& name, TermContext& context) {
    entry.allow_only({"path"});
    const fs::path folder = context.folder(entry, "bao_data");
    const fs::path file = folder / release.measurements;
    GaussianData data = parse_gaussian_data(file, context.read(entry, file));
    if (data.values.size() != release.rows) {
      throw InputError("{}: has {} rows, not {}; the file is cut off or wrong, so restore it", file.string(),
                       data.values.size(), release.rows);
    }
    data.r_d_unit = release.r_d_unit;
    const Eigen::Index size = std::ssize(data.values);
    const fs::path covariance = folder / release.covariance;
    Eigen::MatrixXd root =
        covariance_root(context.table(entry, covariance, size, size).topLeftCorner(size, size), covariance);
    return make_gaussian_term({.name = name, .settings = {{"path", folder.string()}}, .sources = release.sources},
                              std::move(data), std::move(root), context.neutrinos);
  };
  return {known_as, load};
}

/// Independent measurements that are published as numbers, not files.
NamedLikelihood from_numbers(const std::string& known_as, const GaussianData& data,
                             const std::vector<std::string>& sources) {
  const auto load = [data, sources](const Setting& entry, const std::string& name, TermContext& context) {
    entry.allow_only({});
    const Eigen::Map<const Eigen::VectorXd> sigmas(data.sigmas.data(), std::ssize(data.sigmas));
    return make_gaussian_term({.name = name, .settings = Json::object(), .sources = sources}, data, sigmas.asDiagonal(),
                              context.neutrinos);
  };
  return {known_as, load};
}

void add_desi(std::vector<NamedLikelihood>& all) {
  const auto add = [&](const std::string& name, const std::string& stem, std::size_t rows,
                       const std::vector<std::string>& sources) {
    all.push_back(from_files(name, {stem + "_mean.txt", stem + "_cov.txt", rows, sources}));
  };
  const auto dr1 = [&](const std::string& name, const std::string& stem, std::size_t rows,
                       const std::vector<std::string>& sources) {
    add("bao.desi_2024_bao_" + name, "desi_2024_gaussian_bao_" + stem, rows, sources);
  };
  const auto dr2 = [&](const std::string& name, const std::string& stem, std::size_t rows,
                       const std::vector<std::string>& sources) {
    add("bao.desi_dr2.desi_bao_" + name, "desi_bao_dr2/desi_gaussian_bao_" + stem, rows, sources);
  };
  const std::vector<std::string> tracers = {kBright,          kRedNear, kRedFar, kEmissionLine,
                                            kEmissionLineFar, kQuasars, kForest, kForestCross};
  dr1("all", "ALL_GCcomb", 12, tracers);
  dr1("bgs_z1", "BGS_BRIGHT-21.5_GCcomb_z0.1-0.4", 1, {kBright});
  dr1("lrg_z1", "LRG_GCcomb_z0.4-0.6", 2, {kRedNear});
  dr1("lrg_z2", "LRG_GCcomb_z0.6-0.8", 2, {kRedFar});
  dr1("lrgpluselg_z1", "LRG+ELG_LOPnotqso_GCcomb_z0.8-1.1", 2, {kEmissionLine});
  dr1("elg_z2", "ELG_LOPnotqso_GCcomb_z1.1-1.6", 2, {kEmissionLineFar});
  dr1("qso_z1", "QSO_GCcomb_z0.8-2.1", 1, {kQuasars});
  dr1("lya", "Lya_GCcomb", 2, {kForest, kForestCross});
  add("bao.desi_2024_eboss_bao_lya", "desi_2024_eboss_gaussian_bao_Lya_GCcomb", 2, {kForest, kForestCross});
  add("bao.desi_dr2", "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb", 13, tracers);
  dr2("all", "ALL_GCcomb", 13, tracers);
  dr2("bgs", "BGS_BRIGHT-21.35_GCcomb", 1, {kBright});
  dr2("lrg1", "LRG_GCcomb_z0.4-0.6", 2, {kRedNear});
  dr2("lrg2", "LRG_GCcomb_z0.6-0.8", 2, {kRedFar});
  dr2("lrg3pluselg1", "LRG+ELG_LOPnotqso_GCcomb", 2, {kEmissionLine});
  dr2("elg2", "ELG_LOPnotqso_GCcomb_z1.1-1.6", 2, {kEmissionLineFar});
  dr2("qso", "QSO_GCcomb", 2, {kQuasars});
  dr2("lya", "Lya_GCcomb", 2, {kForest, kForestCross});
}

}  // namespace

std::vector<NamedLikelihood> gaussian_bao_likelihoods() {
  constexpr double kSixDfRescaling = 1.027369826;  // its authors' sound horizon came from a fitting formula
  std::vector<NamedLikelihood> all = {
      from_numbers("bao.sixdf_2011_bao", {{{Distance::rs_over_DV, 0.106}}, {0.336}, {0.015}, 1 / kSixDfRescaling},
                   {kSixDf}),
      from_numbers("bao.smallz_2014",
                   {{{Distance::rs_over_DV, 0.106}, {Distance::DV_over_rs, 0.15}}, {0.327, 4.47}, {0.015, 0.16}},
                   {kSixDf, kMgs}),
      from_files("bao.sdss_dr12_consensus_bao",
                 {"sdss_DR12Consensus_bao.dat", "BAO_consensus_covtot_dM_Hz.txt", 6, {kRedNear, kRedFar}, 147.78}),
      from_files("bao.sdss_dr12_lrg_bao_dmdh",
                 {"sdss_DR12_LRG_BAO_DMDH.dat", "sdss_DR12_LRG_BAO_DMDH_covtot.txt", 4, {kRedNear}}),
      from_files("bao.sdss_dr16_lrg_bao_dmdh",
                 {"sdss_DR16_LRG_BAO_DMDH.dat", "sdss_DR16_LRG_BAO_DMDH_covtot.txt", 2, {kRedFar}}),
      from_files("bao.sdss_dr16_qso_bao_dmdh",
                 {"sdss_DR16_QSO_BAO_DMDH.txt", "sdss_DR16_QSO_BAO_DMDH_covtot.txt", 2, {kQuasars}})};
  add_desi(all);
  return all;
}

}  // namespace cosmobelt
