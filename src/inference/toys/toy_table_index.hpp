// The SHA-256 of each per-toy table in a directory, stored beside it as DIRECTORY.cbor.
#pragma once

#include <map>

#include "inference/toys/toy_tables.hpp"

namespace cosmobelt {

class ToyTableIndex {
 public:
  static constexpr Format kFormat{"cosmobelt toy table index", 1};

  /// Indexes the tables of the toys that `tally` counts, and refuses one that is missing or damaged. Tables that have
  /// no stored checksum, as those of cosmobelt 0.1.0, are read in full instead. An empty `directory` has no tables.
  ToyTableIndex(fs::path directory, const Tally& tally);

  /// Removes the tables that a killed run wrote after its last tally, so that no toy is listed twice.
  void remove_unindexed_tables() const;

  void add_table(const ToyTable& table);

  /// Copies the tables of `shard` whose toys lie outside the ranges `present`.
  void copy_tables(const ToyTableIndex& shard, const std::vector<ToyRange>& present);

  /// Must precede the save of a tally that counts the added tables.
  void save() const;

 private:
  [[nodiscard]] fs::path get_index_file() const { return directory_.string() + ".cbor"; }
  [[noreturn]] void refuse_table(const std::string& name, std::string_view fault) const;
  void verify_stored_checksums(const Tally& tally);
  void verify_coverage(const Tally& tally) const;

  fs::path directory_;
  std::map<std::string, std::string> checksums_;  ///< by file name, so in the order of the toys
};

}  // namespace cosmobelt
