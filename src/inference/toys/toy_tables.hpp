// Per-toy tables in HDF5: one file for each stretch of toys, named FIRST-END.h5.
#pragma once

#include "inference/toys/tally.hpp"

namespace cosmobelt {

/// Tables hold every toy below this index, and every failure.
constexpr std::uint64_t kTabulatedToys = 100'000;

class ToyTable {
 public:
  /// Of the hypotheses past the rows of `scan`, only failures are kept.
  ToyTable(std::vector<std::vector<double>> scan, std::size_t hypotheses, ToyRange range);

  /// Different points may be filled from different threads.
  void fill(std::size_t point, std::span<const kernel::ToyResult> results,
            const std::function<double(float)>& value_of);

  void add_failure(std::size_t point, std::uint64_t toy) { failures_[point].push_back(toy); }

  /// Returns the file. Writes none if there is nothing to keep.
  [[nodiscard]] std::optional<fs::path> save(const fs::path& directory) const;

 private:
  std::vector<std::vector<double>> scan_;
  ToyRange range_;
  std::size_t kept_;
  std::vector<float> t_;
  std::vector<float> estimate_;
  std::vector<std::uint8_t> flags_;
  std::vector<std::vector<std::uint64_t>> failures_;
};

std::string get_table_name(ToyRange range);

/// Nothing if `name` is not that of a table.
std::optional<ToyRange> parse_table_name(const std::string& name);

/// Whether HDF5 can read all of `content` as the table of the toys `range` at the flattened scan points `scan`.
bool is_valid_table(std::string content, ToyRange range, const std::vector<double>& scan);

}  // namespace cosmobelt
