// Type Ia supernovae with a free magnitude offset: Union3 (arXiv:2311.12098), Pantheon+ (2202.04077) and DES-Y5
// (2401.02929).
#include <Eigen/Householder>

#include "io/table.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/dataset_file.hpp"
#include "theory/chebyshev.hpp"

namespace cosmobelt {
namespace {

/// H(z) is computed at this many Chebyshev nodes in ln(1 + z), and its integral interpolated, to better than 1e-6 mag.
constexpr int kNodes = 24;

struct Sample {
  std::string dataset;
  std::vector<std::string>
      columns;  ///< CMB-frame z, heliocentric z, magnitude and, if the covariance lacks it, its error
  double lowest_z = 0;
};

class SupernovaTerm : public Term {
 public:
  SupernovaTerm(Description description, double highest_z, Eigen::MatrixXd response, const Neutrinos& neutrinos)
      : Term(std::move(description)),
        redshifts_(Chebyshev({}, 0, std::log1p(highest_z), kNodes).nodes.expm1()),
        integrals_(Chebyshev::integrals(0, std::log1p(highest_z), kNodes)),
        response_(std::move(response)),
        neutrinos_(neutrinos) {}

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& /*projected*/,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    const Background background(point, neutrinos_);
    Eigen::VectorXd distances;
    if (background.departs()) {
      distances = redshifts_.unaryExpr([&](double z) { return background.comoving_distance(z) / kLightKmPerSecond; });
    } else {  // in a flat universe, one set of H gives them all
      distances = integrals_ * redshifts_.unaryExpr([&](double z) { return (1 + z) / background.hubble(z); });
    }
    // The offset absorbs any constant factor.
    prediction = response_ * (5 * (distances.array() * 100 * background.h() / redshifts_.array()).log10()).matrix();
  }

 private:
  Eigen::VectorXd redshifts_;
  Eigen::MatrixXd integrals_;
  Eigen::MatrixXd response_;
  Neutrinos neutrinos_;
};

Eigen::MatrixXd read_supernovae(const fs::path& file, const std::string& content, const Sample& sample) {
  constexpr std::size_t kMaxRows = 4000;
  std::vector<Column> columns;
  columns.reserve(sample.columns.size());
  for (const std::string& name : sample.columns) columns.push_back({{name}});
  const Table table(file, content, columns, Table::Header::needed, kMaxRows);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto [lowest, highest] = std::minmax({table.number(row, 0), table.number(row, 1)});
    if (lowest < -0.1 || highest > 20) table.fail(row, "redshifts must be from -0.1 to 20; correct it");
  }
  return table.numbers(columns.size());
}

std::unique_ptr<const Term> load_sample(const Sample& sample, const Setting& entry, const std::string& name,
                                        TermContext& context) {
  entry.allow_only({"path"});
  const fs::path folder = context.folder(entry, "sn_data");
  const DatasetFile dataset(entry, folder / sample.dataset, context);
  const auto file = [&](const std::string& key) { return dataset.path(key, folder); };
  const Eigen::MatrixXd all = read_supernovae(file("data_file"), context.read(entry, file("data_file")), sample);
  const Eigen::Index total = all.rows();
  const Eigen::VectorXd stored = context.table(entry, file("mag_covmat_file"), 2, 1).col(0);
  if (stored[0] != static_cast<double>(total) || stored.size() != 1 + total * total) {
    throw InputError("{}: needs {} and then {} numbers, one a line, to match {}; one of them is cut off, so restore it",
                     file("mag_covmat_file").string(), total, total * total, file("data_file").string());
  }
  Eigen::MatrixXd covariance = stored.tail(total * total).reshaped(total, total);
  if (all.cols() > 3) covariance.diagonal() += all.col(3).cwiseAbs2();
  std::vector<Eigen::Index> used;
  for (Eigen::Index i = 0; i < total; ++i) {
    if (all(i, 0) > sample.lowest_z) used.push_back(i);
  }
  if (used.size() < 2) entry.fail("fewer than two supernovae pass the redshift cut; restore the files");
  const Eigen::ArrayXd z = all(used, 0);

  const Chebyshev interpolation(z.log1p(), 0, std::log1p(z.maxCoeff()), kNodes);
  Eigen::MatrixXd columns(z.size(), kNodes + 2);  // the offset's direction, the data, the response to each node
  columns << Eigen::VectorXd::Ones(z.size()), all(used, 2).array() - 5 * (z * (1 + all(used, 1).array())).log10(),
      interpolation.weights;
  covariance_root(covariance(used, used), file("mag_covmat_file")).triangularView<Eigen::Lower>().solveInPlace(columns);

  // Refitting the offset, in the data and in every mock, is the same as dropping its direction.
  Eigen::VectorXd essential(z.size() - 1);
  Eigen::VectorXd workspace(columns.cols());
  double tau = 0;
  double beta = 0;
  columns.col(0).makeHouseholder(essential, tau, beta);
  columns.applyHouseholderOnTheLeft(essential, tau, workspace.data());
  Term::Description description{.name = name,
                                .settings = {{"path", folder.string()}},
                                .data = columns.col(1).tail(z.size() - 1),
                                .reads = {Param::Omega_m},
                                .sources = {"type Ia supernovae"}};
  return std::make_unique<SupernovaTerm>(std::move(description), z.maxCoeff(),
                                         columns.bottomRightCorner(z.size() - 1, kNodes), context.neutrinos);
}

}  // namespace

std::vector<NamedLikelihood> supernova_likelihoods() {
  return {
      {"sn.union3", std::bind_front(load_sample, Sample{"Union3/full_long.dataset", {"zcmb", "zcmb", "mb"}})},
      {"sn.pantheonplus",
       std::bind_front(load_sample, Sample{"PantheonPlus/config.dataset", {"zhd", "zhel", "m_b_corr"}, 0.01})},
      {"sn.desy5", std::bind_front(load_sample, Sample{"DESY5/config.dataset", {"zhd", "zhel", "mu", "muerr_final"}})}};
}

}  // namespace cosmobelt
