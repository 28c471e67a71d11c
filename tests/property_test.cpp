// What must hold for any input, tried on random ones. A failure names its seed.
#include <fmt/ranges.h>

#include <Eigen/Cholesky>
#include <highfive/highfive.hpp>
#include <random>

#include "fit/ceres_fit.hpp"
#include "inference/toys/tally.hpp"
#include "io/table.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

class Property : public Sandbox {  // NOLINT(bugprone-random-generator-seed): for_seeds seeds it
 protected:
  void for_seeds(int count, const std::function<void()>& check) {
    for (int seed = 0; seed < count && !HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("seed {}", seed));
      random.seed(seed);
      check();
    }
  }

  int below(std::size_t count) { return static_cast<int>(random() % count); }
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random); }
  std::string any_of(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  Eigen::MatrixXd matrix(Eigen::Index rows, Eigen::Index columns) {
    Eigen::MatrixXd values(rows, columns);
    for (double& value : values.reshaped()) value = uniform(-1, 1);
    return values;
  }

  /// With every digit, so that it reads back exactly.
  std::string spelled(double value) {
    std::string text = fmt::format(fmt::runtime(any_of({"{}", "{:+.16e}", "{:.16E}"})), value);
    if (below(3) == 0) std::ranges::replace(text, 'E', 'D');
    return text;
  }

  std::string in_any_case(std::string text) {
    for (char& c : text) c = static_cast<char>(below(2) == 0 ? std::toupper(c) : c);
    return text;
  }

  std::string saved(const std::vector<std::string>& lines) {
    const std::string end = any_of({"\n", "\r\n"});
    std::string text = any_of({"", "\xEF\xBB\xBF"});
    for (const std::string& line : lines) {
      text += any_of({"", "", end, "# 1, 2" + end, "  " + end});
      text += line;
      text += any_of({"", "", "  ", " # 3"}) + end;
    }
    return below(2) == 0 ? text : text.substr(0, text.size() - end.size());
  }

  std::mt19937_64 random;
};

TEST_F(Property, ATableReadsBackExactlyHoweverItIsSavedOrOrdered) {
  for_seeds(500, [&] {
    Eigen::MatrixXd values = matrix(1 + below(6), 3);
    for (double& value : values.reshaped()) value *= std::pow(10, below(600) - 300);
    const std::string separator = any_of({" ", "\t", " \t ", ",", ", ", ";"});
    std::array order = {0, 1, 2};
    std::ranges::shuffle(order, random);
    const std::array<std::string, 3> names = {"l_min", "value", "sigma"};
    const auto line = [&](const auto& cell) {
      return fmt::format("{}", fmt::join(std::array{cell(order[0]), cell(order[1]), cell(order[2])}, separator));
    };
    std::vector<std::string> lines;
    lines.reserve(values.rows() + 1);
    for (const auto& row : values.rowwise()) lines.push_back(line([&](int c) { return spelled(row[c]); }));
    EXPECT_EQ(parse_table("table", saved(lines)), values(Eigen::placeholders::all, order));
    lines.insert(lines.begin(), any_of({"", "# "}) + line([&](int c) { return in_any_case(names.at(c)); }));
    const std::string text = saved(lines);
    const Table table("table", text, {{{names[0]}}, {{names[1]}}, {{names[2]}}}, Table::Header::optional, 10);
    EXPECT_EQ(table.numbers(3), values) << text;
  });
}

TEST_F(Property, AStudyReadsBackExactlyHoweverItIsSpelled) {
  for_seeds(300, [&] {
    const ParamInfo& known = all_params()[below(all_params().size())];
    std::vector<std::string> names = known.aliases;
    names.push_back(known.name);
    const std::string name = any_of(names);
    const double lower = uniform(-5, 5);
    const double upper = lower + uniform(0.1, 1);
    const double level = uniform(0.01, 0.99);
    std::vector<std::string> lines = {
        in_any_case("theory: {emulator: background}"), in_any_case("levels: ") + spelled(level),
        fmt::format("{}: {{'{}{}': {{{}: {}, {}: {}}}}}", in_any_case("params"), name[0], in_any_case(name.substr(1)),
                    in_any_case("max"), spelled(upper), in_any_case("min"), spelled(lower))};
    std::ranges::shuffle(lines, random);
    const Study study = read_study(Setting::parse(saved(lines), "study.yaml"));
    EXPECT_EQ(study.levels, std::vector{level});
    EXPECT_EQ(study.params.at(0).param, known.param) << name;
    EXPECT_EQ(study.params.at(0).lower, lower);
    EXPECT_EQ(study.params.at(0).upper, upper);
  });
}

TEST_F(Property, AStoredFileThatIsCutOrChangedAnywhereIsRefused) {
  Tally tally({0.5}, {});
  tally.mark_done({3, 8});
  tally.save(folder / "tally.cbor");
  const std::string sound = read_file(folder / "tally.cbor");
  for_seeds(400, [&] {
    std::string bytes = sound;
    const int at = below(bytes.size());
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
    if (below(4) == 0) bytes.resize(at);
    EXPECT_THAT(refusal([&] { Tally::load(write("changed.cbor", bytes)); }), ::testing::HasSubstr("changed.cbor: "));
  });
}

/// The least |design x - data|^2 in a box: the best of the unconstrained solutions on all its faces.
double least_in_box(const Eigen::MatrixXd& design, const Eigen::VectorXd& data, const Eigen::VectorXd& lower,
                    const Eigen::VectorXd& upper) {
  double least = kInfinity;
  for (int face = 0; face < std::pow(3, design.cols()); ++face) {
    Eigen::VectorXd x = Eigen::VectorXd::Zero(design.cols());
    std::vector<int> free;
    for (int p = 0, rest = face; p < x.size(); ++p, rest /= 3) {
      if (rest % 3 == 0) free.push_back(p);
      if (rest % 3 != 0) x[p] = rest % 3 == 1 ? lower[p] : upper[p];
    }
    const Eigen::MatrixXd part = design(Eigen::placeholders::all, free);
    if (!free.empty()) x(free) = (part.transpose() * part).llt().solve(part.transpose() * (data - design * x)).eval();
    if (x.cwiseMax(lower).cwiseMin(upper) == x) least = std::min(least, (design * x - data).squaredNorm());
  }
  return least;
}

constexpr double kTwoFits = 2e-3;  // each stops within 1e-3 of its minimum

TEST_F(Property, TheFitterFindsTheLeastOfAnyBoundedQuadratic) {
  for_seeds(200, [&] {
    const int size = 1 + below(5);
    Eigen::MatrixXd design = matrix(size + 3, size);
    for (auto column : design.colwise()) column *= std::pow(10, uniform(0, 2));
    const Eigen::VectorXd data = design * 1.5 * matrix(size, 1) + matrix(size + 3, 1);
    Bounds bounds{-Eigen::VectorXd::Ones(size), Eigen::VectorXd::Ones(size)};
    if (const int pinned = below(2 * size); pinned < size) bounds.lower[pinned] = bounds.upper[pinned] = uniform(-1, 1);
    const Objective objective{
        [&](const Eigen::MatrixXd& y) { return Evaluation{design * y, Eigen::VectorXd::Zero(y.cols())}; }, -1};
    const Minimum found = ceres_fit(objective, data, bounds, matrix(size, 1));
    EXPECT_TRUE(found.converged);
    EXPECT_NEAR(found.chi2, least_in_box(design, data, bounds.lower, bounds.upper), kTwoFits);
    EXPECT_EQ(found.y.cwiseMax(bounds.lower).cwiseMin(bounds.upper), found.y);
  });
}

TEST_F(Property, ProfilesAndToysOfAnyCorrelatedGaussianFollowTheAlgebra) {
  const std::array names = {"w0", "Omega_m", "wa"};
  const Eigen::VectorXd centre = Eigen::Vector3d(-1, 0.4, -1);
  const Eigen::VectorXd unit = Eigen::Vector3d(0.05, 0.01, 0.1);
  int count = 0;
  for_seeds(6, [&] {
    const bool is_bounded = count % 2 == 0;
    const Eigen::MatrixXd mixing = matrix(3, 4);
    const Eigen::MatrixXd covariance = unit.asDiagonal() * (mixing * mixing.transpose()) * unit.asDiagonal();
    const Eigen::VectorXd measured = centre + unit.asDiagonal() * matrix(3, 1);
    Eigen::VectorXd lower = centre - (is_bounded ? uniform(0, 0.5) : 20) * unit;
    Eigen::VectorXd upper = centre + (is_bounded ? uniform(0.7, 2) : 20) * unit;
    std::vector<std::string> rows;
    std::vector<std::string> covariances;
    std::string study =
        "theory: {emulator: background}\nlikelihood: {mine: {type: gaussian_data, measurements: values.txt, "
        "covariance: covariance.txt}}\nparams:\n  h_rd: 100\n";
    for (int p = 0; p < 3; ++p) {
      rows.push_back(fmt::format("0 {} {}", measured[p], names.at(p)));
      covariances.push_back(fmt::format("{} {} {}", covariance(p, 0), covariance(p, 1), covariance(p, 2)));
      study += fmt::format("  {}: {{min: {}, max: {}}}\n", names.at(p), lower[p], upper[p]);
    }
    write("values.txt", saved(rows));
    write("covariance.txt", saved(covariances));
    const Json result = run(run_neyman, study + "interest: {w0: {values: [-1, -0.97]}}\ntoys: 500\naudit: 0");

    const Eigen::MatrixXd design = covariance.llt().matrixL().solve(Eigen::MatrixXd::Identity(3, 3));
    const double best = least_in_box(design, design * measured, lower, upper);
    const HighFive::File toys(folder / fmt::format("run{}/toys/000000000000-000000000500.h5", ++count));
    const auto t = toys.getDataSet("t").read<std::vector<std::vector<double>>>();
    const auto estimates = toys.getDataSet("estimate").read<std::vector<std::vector<double>>>();
    for (int i = 0; i < 2; ++i) {
      const double tested = lower[0] = upper[0] = result["profile"][i]["at"]["w0"];
      EXPECT_NEAR(result["profile"][i]["t"], least_in_box(design, design * measured, lower, upper) - best, kTwoFits);
      for (std::size_t toy = 0; !is_bounded && toy < t[i].size(); ++toy) {
        const double distance = std::abs(estimates[i][toy] - tested) / std::sqrt(covariance(0, 0));
        ASSERT_NEAR(std::sqrt(t[i][toy]), distance, 2 * std::sqrt(kTwoFits));  // the same tolerance, in sigma
      }
    }
  });
}

}  // namespace
}  // namespace cosmobelt::testing
