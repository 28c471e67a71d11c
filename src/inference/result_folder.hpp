// A folder of results. It belongs to one study, and nothing in it is ever lost to another.
#pragma once

#include <optional>

#include "io/document.hpp"

namespace cosmobelt {

/// Whose folder it is, as owner.json holds it.
struct Owner {
  std::string name;
  std::string study;                  ///< its hash
  Json commands;                      ///< for each command that has run here, the settings that it ran with
  std::vector<std::string> versions;  ///< of cosmobelt that contributed to the results, in order of first contribution

  static Owner load(const fs::path& folder);
};

/// Refuses, by its name, a summary, tally, compiled study or toy table in `directory` that is damaged, and a table that
/// a tally counts but that is missing.
void verify_result_files(const fs::path& directory);

/// The latest summary in `directory`, after verify_result_files. Refuses a directory that has none.
Json load_finished_summary(const fs::path& directory);

class ResultFolder {
 public:
  static constexpr const char* kStudy = "study.yaml";
  static constexpr const char* kCompiled = "compiled.cbor";
  static constexpr const char* kTally = "tally.cbor";
  static constexpr const char* kTables = "toys";
  static constexpr const char* kChains = "chains";
  static constexpr const char* kFigures = "figures";
  static constexpr const char* kSpectra = "spectra.txt";

  /// Locks the folder and refuses one that belongs to another study or is damaged. `wanted.commands` holds one command.
  ResultFolder(fs::path path, Owner wanted, std::string resolved_study);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  /// The path of a file to write. The folder becomes this study's only now, so refused input leaves no trace.
  fs::path claim(const std::string& name);

  /// Another command's summary is kept as summary-COMMAND.json.
  void write_summary(const Json& summary);

  /// Every version of cosmobelt that contributed to the results here, this one included.
  [[nodiscard]] std::vector<std::string> get_versions() const { return owner_.versions; }

  /// Records the versions that made files which are copied here.
  void add_versions(const std::vector<std::string>& versions);

 private:
  void write_owner() const;

  fs::path path_;
  bool existed_;
  std::optional<FolderLock> lock_;
  Owner owner_;
  std::string command_;
  std::string resolved_study_;
  bool claimed_ = false;
};

}  // namespace cosmobelt
