// Files as people save them: each gives the clean file's result, or a refusal that names the cause.
#include <numbers>

#include "fit/compiled_file.hpp"
#include "inference/result_folder.hpp"
#include "inference/toys/tally.hpp"
#include "io/text.hpp"
#include "likelihood/dataset_file.hpp"
#include "likelihood/matrix_header.hpp"
#include "likelihood/surveys/noise_file.hpp"
#include "tests/support.hpp"
#include "train/recipe.hpp"
#include "train/training_set.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

const std::string kTheory = "theory: {emulator: background}\n";

std::string repeated(int count, const std::string& pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

class Input : public Sandbox {
 protected:
  void expect_refused_studies(const Cases& cases) const {
    for (const auto& item : cases) {
      EXPECT_THAT(refusal([&] { read_study(Setting::load(write("s.yaml", item.first))); }), HasSubstr(item.second));
    }
  }

  /// At Omega_m = 0.3 and h = 0.7.
  [[nodiscard]] double chi2(const std::string& likelihood) const {
    Point point;
    point[Param::Omega_m] = 0.3;
    point[Param::h] = 0.7;
    return chi2_of(write("entry.yaml", likelihood), Spectra(1, 1), point, folder);
  }

  [[nodiscard]] double measured(const std::string& table) const {
    write("my data.txt", table);
    return chi2("mine: {type: gaussian_data, measurements: my data.txt}");
  }
};

TEST_F(Input, AStudyReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"\xEF\xBB\xBFtheory:\r\n  emulator: background\r\n\r\nparams:\r\n  Omega_m: 0.3\r\ntoys: 20000",
        "# note\rtheory: {emulator: background}\rparams: {Omega_m: 0.3}\rtoys: 20000\r",
        "---\nTheory: {EMULATOR: Background} # caf\xE9\nparams:\t{omegam: 3.0D-1}\ntoys: 20_000\n...\n",
        R"({"theory": {"emulator": "background"}, "params": {"Omega_M": "+.3"}, "toys": 2e4})"}) {
    const Study study = read_study(Setting::load(write("my study.yaml", text)));
    EXPECT_EQ(study.emulator, "background") << text;
    EXPECT_EQ(study.params.at(0).param, Param::Omega_m);
    EXPECT_EQ(study.params.at(0).fixed, 0.3);
    EXPECT_EQ(study.toys, 20000U);
  }
  EXPECT_EQ(Setting::parse("~/my data", "a/s.yaml").path(), fs::path(std::getenv("HOME")) / "my data");
}

TEST_F(Input, AStudyThatIsAmbiguousIsRefusedByName) {
  expect_refused_studies({{"{theory: {emulator: background}},", "stray comma"},
                          {", a", "stray comma"},
                          {"theory: {emulator: ''}", "needs a name or a path"},
                          {kTheory + "---\ntoys: 5", "s.yaml:3: a second YAML document"},
                          {kTheory + "likelihood: {caf\xE9: }", "not UTF-8"},
                          {kTheory + "likelihood: {\"a\\eb\": }", "control character"},
                          {kTheory + "likelihood: {\"a\\nb\": }", "on one line"},
                          {kTheory + "params:\n\u00A0\u00A0w0: -1", "s.yaml:3: holds a no-break space"},
                          {kTheory + "truth: &a {w0: -1}\nparams: {<<: *a}", "merge keys"},
                          {kTheory + "params: {w0: +-1}", "not a finite number"},
                          {kTheory + "params: {w0: {measured: -1, sigam: 1}}", "did you mean 'sigma'?"},
                          {kTheory + "interest: {w0: {min: 1, max: 1.0000000000001}}", "cannot be told apart"},
                          {"theory: {emulator: " + std::string(300, 'a') + "}", "cannot be reached"}});
}

TEST_F(Input, AScanKeepsItsPointsInAnyUnit) {
  const Study study = read_study(Setting::parse(kTheory + "interest: {rate: {min: 0, max: 4e-20, points: 3}}", "s"));
  EXPECT_THAT(study.interests.at(0).values, ElementsAre(0, ::testing::DoubleEq(2e-20), ::testing::DoubleEq(4e-20)));
}

TEST_F(Input, TheStatedLimitsHold) {
  const std::string doubling = "a0: &a0 [1, 2]\n" + repeated(10, "a{1}: &a{1} [*a{0}, *a{0}, *a{0}, *a{0}, *a{0}]\n");
  expect_refused_studies(
      {{kTheory + std::string(1U << 20U, '#'), "limit of 1 MiB"},
       {std::string(5000, '[') + std::string(5000, ']'), "deeper than 12"},
       {"a: &a [*a]", "deeper than 12"},
       {doubling, "more than 20000 values"},
       {repeated(30000, "k{}: 1\n"), "more than 20000 values"},
       {"a: &a " + std::string(500'000, 'x') + "\nb: [" + repeated(19000, "*a,") + "]", "4096 bytes"},
       {std::string(201, 'k') + ": 1", "200 bytes"},
       {kTheory + "params:\n" + repeated(201, "  p{}: 1\n"), "at most 200 entries"},
       {kTheory + "truth: {w0: [" + repeated(11, "{},") + "], wa: [" + repeated(10, "{},") + "]}",
        "more than 100 points"},
       {kTheory + "interest: {w0: {values: [" + repeated(501, "{},") + "]}}", "at most 500"},
       {kTheory + "interest: {w0: {points: 102}, wa: }", "3 to 101"}});
  fs::resize_file(write("huge.txt", ""), kMaxDataFileBytes + 1);
  EXPECT_THAT(refusal([&] { return chi2("mine: {type: gaussian_data, measurements: huge.txt}"); }),
              HasSubstr("512 MiB"));
  EXPECT_THAT(refusal([&] { return measured(repeated(2001, "0 1 1 h\n")); }), HasSubstr("from 1 to 2000"));
}

TEST_F(Input, ARecipeIsReadLikeAStudy) {
  const auto read = [&](const std::string& text) {
    return read_recipe(
        Setting::load(write("recipe.yaml", "Neutrinos: {massive: 1, n_ur: 2.03D0}\r\nstudy: s.yaml\r\n" + text)),
        folder);
  };
  write("my points.csv",
        "\xEF\xBB\xBFtau,ns,ombh2,omch2,100*theta_s,ln_A_s_damped\r\n0.05,0.96,0.022,0.12,1.04,2.9D0\r\n");
  const Recipe recipe =
      read("class: {P_k_max_1/Mpc: 2D0}\ndomain: {NS: {min: 0.9, max: 1}}\nregions: {mine: {points: my points.csv}}");
  EXPECT_EQ(recipe.class_model.settings.at("P_k_max_1/Mpc"), "2");
  EXPECT_EQ(recipe.regions.at(1).listed.at(0)[Param::n_s], 0.96);
  for (const auto& item : Cases{{"domian:", "did you mean 'domain'?"},
                                {"domain:\n" + repeated(33, "  p{}:\n"), "at most 32 inputs"},
                                {"class: {a b: 0}\ndomain: {a b: {min: 0, max: 1}}", "GetDist"}}) {
    EXPECT_THAT(refusal([&] { read(item.first); }), HasSubstr(item.second));
  }
}

TEST_F(Input, AHeaderOrdersTheColumnsEvenAsAComment) {
  for (const char* table :
       {"0 0.34 0.02 Omega_m", "z,value,sigma,label\n0,0.34,0.02,Omega_m",
        "Quantity;Error;Mean;z_eff;note\nomegam;0.02;0.34;0;a b", "# z sigma value label\n0 0.02 0.34 Omega_m",
        "# Mine.\n# columns: label, z, value, sigma\n# More.\n\nOmega_m 0 0.34 0.02",
        "# [z] [value at z] [error] [quantity]\n0 0.34 0.02 Omega_m", "# z value dy label\n0 0.34 0.02 Omega_m",
        "# A label and a value for each z\n0 0.34 0.02 Omega_m", "0 0.34+000 0.002+001 Omega_m",
        "# z sigma (68%) value label\n0 0.02 0.34 Omega_m"}) {
    EXPECT_NEAR(measured(table), 4, 1e-12) << table;
  }
  for (const auto& item : Cases{{"z value sigma\n0 0.34 0.02", "data.txt:1: has no column label"},
                                {"z value mean sigma label\n0 1 2 3 h", "names the column value twice"},
                                {"# z sigma total value label\n0 0.02 0.34 Omega_m", "seems to reorder"},
                                {"0,0.7,0.1,h\n#DIV/0!,0.34,0.02,Omega_m", "data.txt:2: holds a spreadsheet's #DIV/0!"},
                                {"0 0.34 0.02 0.01 Omega_m", "data.txt:1: has 5 columns"},
                                {"0 0.34 0.02 Omega_n", "did you mean 'Omega_m'?"},
                                {"0 1e200 1e-200 Omega_m", "too large for a finite chi2"},
                                {std::string("\xFF\xFE"
                                             "0\0",
                                             4),
                                 "save it as UTF-8"}}) {
    EXPECT_THAT(refusal([&] { return measured(item.first); }), HasSubstr(item.second));
  }
}

TEST_F(Input, NoiseCurvesInCambsOrderAreNotTakenForLensing) {
  const auto data = [&](const std::string& header, const std::string& row) {
    std::string text = header;
    for (int l = 2; l <= 40; ++l) text += fmt::format("\n{} {}", l, row);
    write("noise.txt", text);
    return model(
               "theory: {emulator: base}\nlikelihood: {survey.litebird: {l_max: 40, fields: [T, E, lensing], "
               "noise_file: noise.txt}}")
        ->likelihood()
        .data();
  };
  const Eigen::VectorXd clean = data("", "1e-5 2e-5 3e-5");
  EXPECT_EQ(data("# ell TT EE BB TE", "1e-5 2e-5 3e-5 0"), clean);
  EXPECT_EQ(data("l N_BB N_EE N_TT", "3e-5 2e-5 1e-5"), clean);
  EXPECT_NE(data("", "1e-5 2e-5 3e-5 0"), clean);
  EXPECT_THAT(refusal([&] { data("l TT EE BB kk", "1e-5 2e-5 3e-5 1"); }), HasSubstr("name it PP"));
}

TEST_F(Input, ANoiseHeaderIsUsedOrRefused) {
  const auto read_ee = [&](const std::string& header, const std::string& row, const std::set<Spectrum>& fields) {
    Spectra noise(3, 1);
    read_noise_file("noise.txt", fmt::format("{0}\n2 {1}\n3 {1}", header, row), fields, 2, noise);
    return noise(Spectrum::EE, 2) * std::numbers::pi / 3;  // D_l to N_l
  };
  const std::set fields = {Spectrum::TT, Spectrum::EE};
  for (const char* header :
       {"# l TT TE EE", "# ell N_TT N_TE N_EE", "#ell | N_ell_TT | N_ell_TE | N_ell_EE", "# 1:l 2:TT 3:TE 4:EE",
        "# L, TT [uK^2], TE [uK^2], EE [uK^2]", "# Noise (l, TT, TE, EE)\n# Version 2", "l BB TT EE",
        "#\u00A0l\u00A0TT\u00A0TE\u00A0EE", "# Columns: [ell] [N_l^{TT}] [N_l^{TE}] [N_l^{EE}]"}) {
    EXPECT_NEAR(read_ee(header, "5 6 7", fields), 7, 1e-12) << header;
  }
  for (const char* header : {"", "# Noise of my satellite", "# TT and EE noise", "# TT, EE and BB noise", "# l_max = 3",
                             "# 1 4 4 4", "# column 1: ell\n# column 2: TT\n# column 3: EE\n# column 4: BB"}) {
    EXPECT_NEAR(read_ee(header, "5 6 7", fields), 6, 1e-12) << header;
  }
  EXPECT_NEAR(read_ee("# l EE", "8", {Spectrum::EE}), 8, 1e-12);
  for (const auto& item : Cases{{"# l TT TE BB", "has no column EE"},
                                {"# l TT EE_93 EE_145", "has no column EE"},
                                {"# ell 93 145 225", "seems to reorder or rename"},
                                {"# ell, standard ILC, without tSZ, without CIB", "seems to reorder or rename"},
                                {"# ll Nl_93 Nl_145 Nl_225", "has no column l"},
                                {"# l TT in uK2 TE in uK2 EE in uK2", "seems to reorder or rename"},
                                {"# Noise of TT, TE and EE from my own pipeline", "seems to reorder or rename"},
                                {"# l D_TT D_EE D_BB", "seems to reorder or rename"},
                                {"# The columns are l, TT, TE and EE", "seems to reorder or rename"},
                                {"# 1: l\n# 2: TT\n# 3: TE\n# 4: EE", "seems to reorder or rename"},
                                {"# l TT [K^2] EE [K^2] BB [K^2]", "convert it to uK^2"},
                                {"# l TT EE BB\n# l EE TT BB", "noise.txt:2: the header 'l EE TT BB' contradicts"}}) {
    EXPECT_THAT(refusal([&] { read_ee(item.first, "5 6 7", fields); }), HasSubstr(item.second)) << item.first;
  }
  EXPECT_THAT(refusal([&] { read_ee("# l TT EE", "5 6", {Spectrum::TT, Spectrum::PP}); }),
              HasSubstr("no column BB, which the lensing reconstruction needs"));
}

TEST_F(Input, AMeasurementIsNotReadAsAnotherQuantity) {
  for (const auto& item :
       Cases{{"# z value variance label\n0 0.34 0.02 Omega_m", "the values have no errors"},
             {"# z width centre label\n0 0.02 0.34 Omega_m", "has no column value"},
             {"# z value sigma [%] label\n0 0.34 2 Omega_m", "convert it to absolute values"},
             {"z value sigma label\n0 0.7 0.1 h\n# z sigma value label\n0 0.02 0.34 Omega_m", "contradicts"},
             {"0.5 90 5 H", "or Hz for H(z)"},
             {"0 1.75 0.01 R", "'R' is ambiguous"},
             {"0.6 0.6 0.02 sigma8", "sigma8 at z = 0.6"}}) {
    EXPECT_THAT(refusal([&] { return measured(item.first); }), HasSubstr(item.second)) << item.first;
  }
}

TEST_F(Input, ACovarianceHeaderOrdersItsColumns) {
  write("values.txt", "0 0.34 Omega_m\n0 0.8 h");
  const auto compute_chi2 = [&](const std::string& covariance) {
    write("covariance.txt", covariance);
    return chi2("mine: {type: gaussian_data, measurements: values.txt, covariance: covariance.txt}");
  };
  // The residuals are 2 sigma and 1 sigma.
  for (const char* header : {"", "# My covariance\n", "# omegam h\n", "# p_1 p_2\n"}) {
    EXPECT_NEAR(compute_chi2(header + std::string("4e-4 0\n0 1e-2")), 5, 1e-12) << header;
  }
  EXPECT_NEAR(compute_chi2("# h, Omega_m\n1e-2 0\n0 4e-4"), 5, 1e-12);
  for (const char* header : {"# H0 Omega_m\n", "# p_2 p_1\n", "# Covariance of h and Omega_m\n"}) {
    EXPECT_THAT(refusal([&] { compute_chi2(header + std::string("1e-2 0\n0 4e-4")); }),
                HasSubstr("covariance.txt:1: the header names the columns"));
  }
}

TEST_F(Input, BandpowerAndWindowHeadersAreUsedOrRefused) {
  Spectra spectra(3, 1);
  spectra(Spectrum::TT, 2) = 10;
  spectra(Spectrum::EE, 3) = 1;
  const auto compute_chi2 = [&](const std::string& band_header, const std::string& windows) {
    write("bands.txt", band_header + "\nTT 2 3 13 1\nEE 2 3 3 1");
    write("windows.txt", windows);
    return chi2_of(write("entry.yaml", "a: {type: gaussian_bandpowers, bandpowers: bands.txt, windows: windows.txt}"),
                   spectra, {}, folder);
  };
  for (const char* windows : {"2 1 0\n3 0 1", "# l band1 band2\n2 1 0\n3 0 1", "# ell EE TT\n2 0 1\n3 1 0"}) {
    EXPECT_NEAR(compute_chi2("", windows), 3 * 3 + 2 * 2, 1e-12) << windows;
  }
  EXPECT_THAT(refusal([&] { compute_chi2("", "# l band2 band1\n2 0 1\n3 1 0"); }), HasSubstr("the header names"));
  EXPECT_THAT(refusal([&] { compute_chi2("# spectrum l_min l_max C_l sigma", "2 1 0\n3 0 1"); }),
              HasSubstr("has no column D_l"));
  EXPECT_THAT(refusal([] { check_header_order("a", "# bin BxB AxA\n1 2 3", {"AxA", "BxB"}, "cl_hat_order"); }),
              HasSubstr("another order than cl_hat_order"));
}

TEST_F(Input, ASupernovaWithASpaceInItsNameDoesNotShiftItsColumns) {
  write("sn_data/DESY5/config.dataset", "data_file = table.txt\nmag_covmat_file = cov.txt");
  write("sn_data/cov.txt", "2\n0\n0\n0\n0");
  const auto sample = [&](const std::string& table) {
    write("sn_data/table.txt", table);
    return chi2("sn.desy5:");
  };
  // At one redshift, the best offset leaves the two 0.1 mag from their mean.
  EXPECT_NEAR(sample("# DES\r\n#CID zHD zHEL MU MUERR_FINAL\r\na 0.1 0.1 38 0.1\r\nb 0.1 0.1 38.2 0.1"), 2, 1e-9);
  EXPECT_NEAR(sample("CID,MU,zHD,zHEL,MUERR_FINAL\na,38,0.1,0.1,0.1\nSN 2,38.2,0.1,0.1,0.1"), 2, 1e-9);
  EXPECT_THAT(refusal([&] { sample("CID zHD zHEL MU MUERR_FINAL\na 0.1 0.1 38 0.1\nSN 2 0.1 0.1 38.2 0.1"); }),
              HasSubstr("table.txt:3: has 6 columns"));
  EXPECT_THAT(refusal([&] { sample("zHD zHEL MU MUERR_FINAL\n0.1 -9 38 0.1\n0.1 0.1 38 0.1"); }),
              HasSubstr("redshifts"));
}

TEST_F(Input, ADatasetFileLosesNoKeySilently) {
  const Setting entry = Setting::parse("", "s.yaml");
  TermContext context;
  const auto read = [&](const std::string& text) { return DatasetFile(entry, write("a.dataset", text), context); };
  write("my base.dataset", "binned = T\nnbins = 3");
  for (const char* line : {"DEFAULT(my base.dataset)", "include( 'my base.dataset' )"}) {
    const DatasetFile dataset =
        read(fmt::format("\xEF\xBB\xBF{}\r\n\r\nNBins\t=9D0 # note\r\nfile = \"a b\"\r\nsee: paper", line));
    EXPECT_TRUE(dataset.flag("binned"));
    EXPECT_EQ(dataset.integer("nbins"), 9);
    EXPECT_EQ(dataset.path("file"), folder / "a b");
  }
  for (const auto& item : Cases{{"binned: T", "a.dataset:1: write `binned = value`"},
                                {"binned = T\nBinned = F", "given twice"},
                                {"binned = maybe", "needs T or F"},
                                {"DEFAULT(a.dataset)", "include each other"}}) {
    EXPECT_THAT(refusal([&] { return read(item.first).flag("binned"); }), HasSubstr(item.second));
  }
}

TEST_F(Input, StoredFilesWhosePartsDoNotFitAreRefused) {
  const Json sound = read_document(shipped_emulators() / "base" / Emulator::kFileName, Emulator::kFormat);
  const fs::path file = folder / "stored.cbor";
  const Json not_a_number = {{"epochs", matrix_to_json(matrix_from_json(sound["epochs"]) * std::nan(""))}};
  for (const Json& patch :
       {Json::parse(R"({"nodes": null})"), Json::parse(R"({"nodes": [2, 3]})"), Json::parse(R"({"domain": []})"),
        Json::parse(R"({"epochs": {"rows": -2}})"), not_a_number}) {
    Json body = sound;
    body.merge_patch(patch);
    write_document(file, Emulator::kFormat, body);
    EXPECT_THAT(refusal([&] { Emulator::load(file); }), HasSubstr("stored.cbor: is cut off, damaged"));
  }
  for (const char nesting : {'\x81', '\x7F'}) {
    write("stored.cbor", '\xA4' + std::string(1'000'000, nesting));
    EXPECT_THAT(refusal([&] { Emulator::load(file); }), HasSubstr("damaged"));
  }
  Tally tally({1}, {2});
  tally.points.clear();
  tally.save(file);
  EXPECT_THAT(refusal([&] { Tally::load(file); }), HasSubstr("damaged"));
  Json set = read_document(get_source_directory() / "train/sets/tensors.cbor", TrainingSet::kFormat);
  set["runs"][1]["derived"].erase("z_rec");
  for (const Json& body : {set, Json{{"runs", 3}}}) {
    write_document(file, TrainingSet::kFormat, body);
    EXPECT_THAT(refusal([&] { TrainingSet::load(file); }), HasSubstr("damaged"));
  }
  CompiledFile compiled{
      {{.n_params = 1, .n_rows = 1, .n_scales = 1}, Eigen::MatrixXd::Ones(1, 1), Eigen::VectorXd::Zero(1)}};
  compiled.jobs.assign(1, {.conditional = {.n_scouts = 1}, .free = {.n_scouts = 1}});
  compiled.save(file);
  EXPECT_EQ(CompiledFile::load(file).model.view.n_rows, 1);
  compiled.model.view.n_hidden = kernel::kMaxHidden + 1;
  compiled.save(file);
  EXPECT_THAT(refusal([&] { CompiledFile::load(file); }), HasSubstr("damaged"));

  write("card.json", R"({"format": 2})");
  EXPECT_THAT(refusal([&] { read_card(folder); }), HasSubstr("newer cosmobelt"));
  write("owner.json", R"({"format": 2})");
  EXPECT_THAT(refusal([&] { Owner::load(folder); }), HasSubstr("newer cosmobelt"));
  write("owner.json", R"({"format": 1, "name": "a", "study_sha256": "b", "commands": 3})");
  EXPECT_THAT(refusal([&] { Owner::load(folder); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace cosmobelt::testing
