// What the readers of likelihoods are given.
#pragma once

#include <functional>
#include <map>

#include "io/setting.hpp"
#include "likelihood/term.hpp"
#include "theory/background.hpp"

namespace cosmobelt {

/// What simulated data are made from.
struct TrueSky {
  Point point;  ///< with its derived parameters
  Spectra scalars{0, 1};
  Spectra tensors{0, 1};
};

struct OutsideLikelihood;

/// An outside likelihood, and the study's parameters that it takes.
using BoundOutside = std::pair<std::shared_ptr<const OutsideLikelihood>, std::vector<Param>>;

/// What a likelihood's reader may use.
struct TermContext {
  fs::path data_folder;  ///< empty if the user gave none
  int l_max = 0;         ///< the highest multipole that the theory gives
  Neutrinos neutrinos{};
  std::function<TrueSky()> truth;
  std::map<std::string, std::string> hashes;    ///< of every file read, by absolute path
  std::vector<Setting> entries;                 ///< every likelihood that is being combined
  std::map<std::string, BoundOutside> outside;  ///< by name

  /// Reads a data file that `place` asks for, and records its hash.
  std::string read(const Setting& place, const fs::path& file);

  /// Reads a table of at least this many rows and columns.
  Eigen::MatrixXd table(const Setting& place, const fs::path& file, Eigen::Index rows, Eigen::Index columns);

  /// Refuses, at `place`, multipoles that the theory lacks.
  void require_multipoles(const Setting& place, int highest) const;

  /// The entry's `path`, or else the folder of this name in the data folder.
  [[nodiscard]] fs::path folder(const Setting& entry, const std::string& name) const;
};

/// A released data set.
struct NamedLikelihood {
  std::string name;
  std::function<std::unique_ptr<const Term>(const Setting& entry, const std::string& name, TermContext& context)> load;
};

/// The remedy for a study that needs more than its emulator gives. `place` is in its file.
std::string retraining(const Setting& place, const std::string& options = "");

/// A yes-or-no option of a likelihood's block.
bool read_flag(const Setting& entry, const std::string& key, bool fallback);

}  // namespace cosmobelt
