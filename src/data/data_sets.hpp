// Gets and checks the released data files.
#pragma once

#include <map>
#include <vector>

#include "data/download.hpp"
#include "io/files.hpp"

namespace cosmobelt {

struct DataSet {
  std::string name;
  std::string url;  ///< of an archive that holds the files, anywhere within it
  fs::path folder;
  std::map<fs::path, std::string> hashes;  ///< by path within the folder

  /// If not empty, the URL under which each file has its path within `folder`. The archive is then the fallback.
  std::string files_url;

  /// If not empty, the release of Cobaya's data that holds these files, for the version.dat that Cobaya requires.
  std::string cobaya_release;

  /// By path within the data directory: files that the likelihood reads if those of the set are missing.
  std::map<fs::path, std::string> substitute_hashes;
};

/// The shipped list.
fs::path default_manifest();

/// The named sets, or all of them.
std::vector<DataSet> read_data_sets(const fs::path& manifest, const std::vector<std::string>& names);

struct DataState {
  std::vector<fs::path> missing;
  std::vector<fs::path> changed;
  bool is_substituted = false;  ///< files are missing, none has changed, and every substitute is intact
};

DataState inspect(const DataSet& set, const fs::path& data_folder);

/// Adds the missing files, but only once all of them have been found with the right checksums.
/// It never replaces a file.
void fetch(const DataSet& set, const fs::path& data_folder, RetryPolicy retry_policy = {});

}  // namespace cosmobelt
