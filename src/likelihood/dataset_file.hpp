// CosmoMC's and Cobaya's .dataset files: `key = value` lines, and DEFAULT(file) or INCLUDE(file) for the keys that are
// not set.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

class DatasetFile {
 public:
  /// The entry's `dataset_params` override the file's values.
  DatasetFile(const Setting& entry, fs::path file, TermContext& context);

  /// Sets a key that the entry does not override.
  void prefer(const std::string& key, const std::string& value);

  /// Empty if the key is absent.
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] std::vector<std::string> words(const std::string& key) const;
  [[nodiscard]] std::vector<int> integers(const std::string& key) const;
  [[nodiscard]] int integer(const std::string& key) const;
  [[nodiscard]] double positive(const std::string& key, double fallback) const;
  [[nodiscard]] bool flag(const std::string& key) const;

  /// The bins from `use_min` to `use_max`, counted from 0: the first, and how many.
  [[nodiscard]] std::pair<int, int> used_bins() const;

  /// One bin's window file: a row for each l from cl_lmin to cl_lmax, a column for each name in `prefix`in_order.
  /// The file may have gaps, but needs `rows` rows.
  [[nodiscard]] Eigen::MatrixXd windows(const std::string& prefix, int bin, int rows, TermContext& context) const;

  /// The file that the key names, relative to `folder` or else to the .dataset file.
  [[nodiscard]] fs::path path(const std::string& key, const fs::path& folder = {}) const;

  [[noreturn]] void fail(const std::string& key, const std::string& message) const;

  [[nodiscard]] const Json& overrides() const { return overrides_; }

 private:
  /// Keys that are already set stay as they are.
  void include(const fs::path& file, TermContext& context, int depth);

  const Setting& entry_;
  fs::path file_;
  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> strays_;  ///< the places of lines without =, by their first word
  Json overrides_ = Json::object();
};

}  // namespace cosmobelt
