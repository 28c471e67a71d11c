#include "likelihood/outside.hpp"

#include <mutex>

#include "io/interruption.hpp"
#include "io/text.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "theory/expansion.hpp"

namespace cosmobelt {
namespace {

/// Gathers what the function takes.
class OutsideTerm : public Term {
 public:
  OutsideTerm(Description description, BoundOutside bound, const Neutrinos& neutrinos)
      : Term(std::move(description)),
        outside_(std::move(bound.first)),
        params_(std::move(bound.second)),
        neutrinos_(neutrinos) {}

  [[nodiscard]] Eigen::Index projected_size() const override { return outside_->spectra_size(); }

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    const Eigen::Index size = outside_->l_max + 1;
    Eigen::MatrixXd rows(projected_size(), spectra.values.cols());
    for (Eigen::Index i = 0; const Spectrum spectrum : outside_->spectra) {
      rows.middleRows(size * i++, size) = spectra.values.middleRows(spectra.row(spectrum, 0), size);
    }
    return rows;
  }

 protected:
  [[nodiscard]] Eigen::VectorXd inputs(const Point& point, const VectorView& projected) const {
    Eigen::VectorXd all(outside_->input_size());
    for (Eigen::Index i = 0; const Param param : params_) all[i++] = point[param];
    all.segment(std::ssize(params_), projected.size()) = projected;
    if (const Eigen::VectorXd& z = outside_->redshifts; z.size() > 0) {
      all.tail(2 * z.size()) = expansion_at(z, point, neutrinos_);
    }
    return all;
  }

  [[nodiscard]] Eigen::VectorXd call(const Eigen::VectorXd& inputs, Eigen::Index size) const {
    check_interruption();
    Eigen::VectorXd values = outside_->call(inputs);
    if (values.size() == size) return values;
    throw InputError("{}: its function returned {} values where {} are needed", about().name, values.size(), size);
  }

 private:
  std::shared_ptr<const OutsideLikelihood> outside_;
  std::vector<Param> params_;
  Neutrinos neutrinos_;
};

class GaussianModel : public OutsideTerm {
 public:
  GaussianModel(Description description, BoundOutside bound, const Neutrinos& neutrinos, Eigen::MatrixXd root)
      : OutsideTerm(std::move(description), std::move(bound), neutrinos), root_(std::move(root)) {}

  void predict(const Point& point, const VectorView& projected, Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = root_.triangularView<Eigen::Lower>().solve(call(inputs(point, projected), prediction.size()));
  }

 private:
  Eigen::MatrixXd root_;
};

/// Its prediction is what the function takes. Its data are inside the function, and a value that no prediction has
/// stands for them here.
class Chi2Function : public OutsideTerm {
 public:
  using OutsideTerm::OutsideTerm;

  void predict(const Point& point, const VectorView& projected, Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = inputs(point, projected);
  }

  [[nodiscard]] Comparison compare(const VectorView& /*observed*/, const VectorView& /*prediction*/,
                                   const MatrixView& /*tangents*/, bool /*with_pull*/) const override {
    throw std::logic_error(about().name + " has no residuals");
  }

  /// Against another prediction, as for Asimov data, it is the function less its tangent plane there. For a Gaussian
  /// likelihood, that is exactly the chi2 that noiseless data would have.
  [[nodiscard]] double chi2(const VectorView& observed, const VectorView& prediction) const override {
    const double value = value_at(prediction);
    if (observed == about().data || value == kInfinity) return value;
    const double origin = origin_value(observed);
    const double slope = (value_at(observed + kTangentStep * (prediction - observed)) - origin) / kTangentStep;
    return std::isfinite(slope) ? std::max((value - origin - slope) / (1 - kTangentStep), 0.0) : kInfinity;
  }

 private:
  [[nodiscard]] double value_at(const Eigen::VectorXd& inputs) const {
    const double value = call(inputs, 1)[0];
    return std::isfinite(value) ? value : kInfinity;
  }

  /// A fit asks for the same one many times.
  [[nodiscard]] double origin_value(const VectorView& inputs) const {
    const std::scoped_lock lock(mutex_);
    if (origin_.size() == 0 || origin_ != inputs) {
      origin_value_ = value_at(inputs);
      origin_ = inputs;
    }
    return origin_value_;
  }

  mutable std::mutex mutex_;
  mutable Eigen::VectorXd origin_;
  mutable double origin_value_ = 0;
};

/// What the names of Cobaya's likelihoods tell of the observations behind them.
std::vector<std::string> sources_of(const std::string& name) {
  const std::string lower = lower_case(name);
  const auto has = [&](const char* part) { return lower.contains(part); };
  if (!has("planck")) return {};
  if (has("lowl.tt")) return {kPlanckLowT};
  if (has("lowl.ee") || has("lowle")) return {kLowE};
  if (has("lensing")) return {kLensing};
  if (has("highl") || has("hillipop")) return {kPlanckHighL};
  return {};
}

Eigen::MatrixXd checked_root(const Setting& entry, const OutsideLikelihood& outside) {
  constexpr Eigen::Index kMaxData = 5000;
  const Eigen::Index size = outside.data.size();
  if (size > kMaxData) entry.fail(fmt::format("has {} data; give at most {}", size, kMaxData));
  if (outside.covariance.rows() != size || outside.covariance.cols() != size) {
    entry.fail(fmt::format("its covariance is {} x {}, but it has {} data; make them match", outside.covariance.rows(),
                           outside.covariance.cols(), size));
  }
  if (!outside.data.allFinite() || !outside.covariance.allFinite()) {
    entry.fail("its data or their covariance hold a value that is not finite");
  }
  return covariance_root(outside.covariance, entry.key());
}

}  // namespace

void fail_without_python(const Setting& entry) {
  entry.fail("is evaluated by Python; run the study from there, as in cosmobelt.profile(\"study.yaml\")");
}

std::unique_ptr<const Term> load_outside(const Setting& entry, TermContext& context) {
  if (!context.outside.contains(entry.key())) fail_without_python(entry);
  const BoundOutside& bound = context.outside.at(entry.key());
  const OutsideLikelihood& outside = *bound.first;
  require_redshifts(outside.redshifts);
  if (outside.input_size() == 0) entry.fail("takes no parameter, spectrum or distance, so it is a constant; remove it");
  Term::Description about{.name = entry.key(),
                          .settings = outside.settings,
                          .l_max = outside.spectra.empty() ? 0 : outside.l_max,
                          .is_outside = true};
  if (!outside.spectra.empty() && outside.l_max < 2) entry.fail("takes spectra; give an l_max of at least 2");
  // The others keep their standard values unless the study lists them.
  std::ranges::copy_if(bound.second, std::back_inserter(about.reads), [](Param param) {
    const Role role = info(param).role;
    return role == Role::lcdm || role == Role::derived || (role == Role::nuisance && !is_custom(param));
  });
  if (outside.redshifts.size() > 0) about.reads.insert(about.reads.end(), {Param::Omega_m, Param::h});
  if (outside.settings.value("type", "") == kCobayaType) {
    about.sources = sources_of(outside.settings.value("class", entry.key()));
  }
  if (outside.data.size() > 0 || outside.covariance.size() > 0) {
    Eigen::MatrixXd root = checked_root(entry, outside);
    about.data = root.triangularView<Eigen::Lower>().solve(outside.data);
    return std::make_unique<GaussianModel>(std::move(about), bound, context.neutrinos, std::move(root));
  }
  about.data.setConstant(outside.input_size(), -1e100);
  about.additive = about.has_residuals = false;
  about.generator = Generator::absent;
  about.substitute = "a built-in likelihood or a cosmobelt.Gaussian";
  return std::make_unique<Chi2Function>(std::move(about), bound, context.neutrinos);
}

}  // namespace cosmobelt
