// The wide evaluator: a study's whole data vector, for a batch of points, in double precision.
#pragma once

#include "likelihood/likelihood.hpp"
#include "likelihood/term_context.hpp"
#include "model/objective.hpp"
#include "model/study_emulator.hpp"

namespace cosmobelt {

/// A study with its files read.
class WideModel {
 public:
  /// Points to evaluate together: enough for fast products, and few enough for any memory.
  static constexpr Eigen::Index kChunk = 256;

  WideModel(const Study& study, const fs::path& data_folder, Device device)
      : WideModel(study, load_emulator(study), data_folder, device) {}
  WideModel(Study study, StudyEmulator loaded, const fs::path& data_folder, Device device);

  [[nodiscard]] const Study& study() const { return study_; }

  /// Empty for `background`.
  [[nodiscard]] const std::optional<Emulator>& emulator() const { return loaded_.emulator; }
  [[nodiscard]] const std::string& emulator_hash() const { return loaded_.sha256; }
  [[nodiscard]] const fs::path& emulator_folder() const { return loaded_.folder; }
  [[nodiscard]] const Likelihood& likelihood() const { return likelihood_; }
  [[nodiscard]] const Space& space() const { return space_; }

  /// The emulator with the likelihoods folded in; empty without one.
  [[nodiscard]] const Network& folded_network() const { return folded_; }

  /// Of the data files, by absolute path.
  [[nodiscard]] const std::map<std::string, std::string>& data_hashes() const { return context_.hashes; }

  [[nodiscard]] Evaluation evaluate(const Eigen::MatrixXd& y) const;
  [[nodiscard]] Objective objective() const;

  /// Predictions in units of the errors that hold when `centre` is the truth. Additive terms are in them already.
  [[nodiscard]] Eigen::MatrixXd whiten(const Eigen::VectorXd& centre, const Eigen::MatrixXd& predictions) const;

  /// Where one of the study's truths lies. Throws an InputError if the fits could not reach it.
  [[nodiscard]] Eigen::VectorXd true_coordinates(const std::vector<ParamSpec>& truth) const;

  /// Whether h lies in the range that the emulator was trained on. Unlike the box, this limit does not stop a fit.
  [[nodiscard]] bool has_trained_h(const Eigen::VectorXd& y) const;

  /// With every derived parameter.
  [[nodiscard]] Point point(const Eigen::VectorXd& y) const;

  /// The same for any number of columns. `visit` gets the first column of each chunk, and that chunk's predictions.
  std::vector<Point> points(const Eigen::MatrixXd& y, int threads,
                            const std::function<void(Eigen::Index, const Eigen::MatrixXd&)>& visit = {}) const;

 private:
  Study study_;
  StudyEmulator loaded_;
  TermContext context_;
  Likelihood likelihood_;
  Space space_;
  std::unique_ptr<Theory> theory_;
  Network folded_;
};

}  // namespace cosmobelt
