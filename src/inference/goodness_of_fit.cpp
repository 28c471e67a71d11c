#include "inference/goodness_of_fit.hpp"

#include "inference/best_fit.hpp"
#include "inference/gaussian.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

/// Of each term, and then in total.
Eigen::ArrayXd compute_chi2_rows(const Likelihood& likelihood, const Eigen::VectorXd& data,
                                 const Eigen::VectorXd& prediction) {
  const Eigen::VectorXd terms = likelihood.chi2_by_term(data, prediction);
  return (Eigen::ArrayXd(terms.size() + 1) << terms, terms.sum()).finished();
}

/// The prediction after a Gauss-Newton step from `y` that may cross the domain boundary. It only serves to judge what
/// the boundary does to a toy's chi2.
Eigen::VectorXd extrapolate_fit(const WideModel& model, const Eigen::VectorXd& data, const Eigen::VectorXd& y) {
  const Space& space = model.space();
  Bounds bounds = space.bounds();
  for (int p = 0; p < space.size(); ++p) {
    if (space.coordinates()[p].below != Limit::bound) bounds.lower[p] = -kInfinity;
    if (space.coordinates()[p].above != Limit::bound) bounds.upper[p] = kInfinity;
  }
  const Linearisation residuals = linearise_residuals(model.objective(), data, y);
  const Eigen::MatrixXd covariance = fisher_covariance(residuals, free_directions(residuals, bounds, space.pivot()));
  const Eigen::VectorXd gradient = residuals.jacobian.transpose() * residuals.prediction;
  const Eigen::VectorXd step = covariance * gradient;
  const Linearisation at = linearise(model.objective(), y);
  return at.prediction - at.jacobian * step;
}

/// The toys of one goodness-of-fit test. Row i is term i, and the last row is the total.
class GoodnessToys {
 public:
  GoodnessToys(const ToyStudy& study, const Eigen::VectorXd& best)
      : study_(study),
        model_(study.model()),
        thresholds_(
            compute_chi2_rows(model_.likelihood(), model_.likelihood().data(), model_.evaluate(best).prediction) -
            kernel::kTieTolerance),
        toys_(std::min(model_.study().toys, kMaxToyCount)),
        fits_(toys_.size()),
        exceeds_(thresholds_.size(), toys_.size()) {
    study.run(0, 0, toys_, fits_);
    parallel_chunks(toys_.size(), WideModel::kChunk, study.threads(), [&](Eigen::Index first, Eigen::Index size) {
      Eigen::MatrixXd y(best.size(), size);
      for (Eigen::Index i = 0; i < size; ++i) y.col(i) = get_fit(first + i);
      const Eigen::MatrixXd predictions = model_.evaluate(y).prediction;
      for (Eigen::Index i = 0; i < size; ++i) {
        const Eigen::Index toy = first + i;
        exceeds_.col(toy) = compare_chi2(study.mock(0, toy), predictions.col(i));
        if (toys_[toy].failed()) exceeds_.col(toy).setOnes();
      }
    });
    for (std::size_t toy = 0; toy < toys_.size(); ++toy) {
      if (toys_[toy].failed()) {
        ++failed_count_;
      } else if ((toys_[toy].flags & kernel::kFreeAtEdge) != 0) {
        at_boundary_.push_back(toy);
      }
    }
  }

  [[nodiscard]] Json to_json() const {
    const auto make_row = [&](Eigen::Index row, Eigen::Index data_points) {
      return Json{{"data_points", data_points},
                  {"p_value", get_p_value(row)},
                  {"error", get_error(row)},
                  {"is_upper_bound", exceeds_.row(row).sum() == failed_count_}};
    };
    Json terms = Json::object();
    Eigen::Index total = 0;
    for (const auto& term : model_.likelihood().terms()) {
      const Eigen::Index size = term->about().data.size() - term->about().bookkeeping;
      const Json entry = make_row(std::ssize(terms), size);
      terms[term->about().name] = entry;
      total += size;
    }
    Json result = make_row(exceeds_.rows() - 1, total);
    result.update(
        {{"toys", toys_.size()}, {"failed", failed_count_}, {"at_edge", at_boundary_.size()}, {"terms", terms}});
    return result;
  }

  [[nodiscard]] std::vector<std::string> find_problems() const {
    const auto moves_p_value = [&](const Eigen::ArrayXd& count_changes) {
      for (Eigen::Index row = 0; row < exceeds_.rows(); ++row) {
        // In toys; the error is never below one toy, and rounding must not decide that case.
        if (std::abs(count_changes[row]) > get_error(row) * static_cast<double>(toys_.size()) + 1e-6) return true;
      }
      return false;
    };
    std::vector<std::string> problems;
    if (moves_p_value(Eigen::ArrayXd::Constant(exceeds_.rows(), failed_count_))) {
      problems.push_back(fmt::format(
          "{} of {} toy fits for the goodness of fit failed, enough to move a p-value by more than its error; fix the "
          "parameters that the data do not constrain",
          failed_count_, toys_.size()));
    }
    if (!at_boundary_.empty() && moves_p_value(estimate_boundary_changes())) {
      problems.push_back(fmt::format(
          "{} of {} toy fits for the goodness of fit were stopped by the emulator's edge, most often at {}, enough to "
          "move a p-value by more than its error; {}",
          at_boundary_.size(), toys_.size(), find_most_frequent_boundary(), get_domain_remedy(model_)));
    }
    return problems;
  }

 private:
  static constexpr std::uint64_t kMaxToyCount = 200'000;

  [[nodiscard]] Eigen::VectorXd get_fit(std::size_t toy) const {
    return study_.compiled().coordinates(fits_[toy].free);
  }

  [[nodiscard]] Eigen::ArrayXi compare_chi2(const Eigen::VectorXd& mock, const Eigen::VectorXd& prediction) const {
    return (compute_chi2_rows(model_.likelihood(), mock, prediction) >= thresholds_).cast<int>();
  }

  [[nodiscard]] double get_p_value(Eigen::Index row) const {
    return (1 + exceeds_.row(row).sum()) / (1 + static_cast<double>(toys_.size()));
  }
  [[nodiscard]] double get_error(Eigen::Index row) const {
    return share_error(get_p_value(row), static_cast<double>(toys_.size()));
  }

  /// How many more toys would exceed without the domain boundary, from a sample of those that it stopped.
  [[nodiscard]] Eigen::ArrayXd estimate_boundary_changes() const {
    constexpr std::size_t kMaxSampled = 4000;
    const std::size_t count = std::min(at_boundary_.size(), kMaxSampled);
    Eigen::ArrayXXi changes(exceeds_.rows(), count);
    parallel_for(count, study_.threads(), [&](std::size_t i) {
      const std::size_t toy = at_boundary_[i];
      const Eigen::VectorXd mock = study_.mock(0, toy);
      changes.col(static_cast<Eigen::Index>(i)) = compare_chi2(mock, extrapolate_fit(model_, mock, get_fit(toy))) -
                                                  exceeds_.col(static_cast<Eigen::Index>(toy));
    });
    return changes.rowwise().sum().cast<double>() * static_cast<double>(at_boundary_.size()) /
           static_cast<double>(count);
  }

  [[nodiscard]] std::string find_most_frequent_boundary() const {
    std::map<std::string, int> counts;
    for (const std::size_t toy : at_boundary_) {
      ++counts[model_.space().at_edge(get_fit(toy), model_.space().bounds()).value_or("its limits")];
    }
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  }

  const ToyStudy& study_;
  const WideModel& model_;
  Eigen::ArrayXd thresholds_;
  std::vector<kernel::ToyResult> toys_;
  std::vector<kernel::ToyPoints> fits_;
  Eigen::ArrayXXi exceeds_;  ///< one column a toy; failed fits count as exceeding
  int failed_count_ = 0;
  std::vector<std::size_t> at_boundary_;
};

}  // namespace

GoodnessOfFit goodness_of_fit(const ToyStudy& study, const Eigen::VectorXd& best) {
  const GoodnessToys toys(study, best);
  return {toys.to_json(), toys.find_problems()};
}

}  // namespace cosmobelt
