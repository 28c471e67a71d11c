#include "data/data_sets.hpp"

#include <unistd.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/progress.hpp"
#include "io/setting.hpp"
#include "io/sha256.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

/// Keyed by SHA-256, so no path in an archive is ever used. Empty until the file is downloaded.
using FileContents = std::map<std::string, std::optional<std::string>>;

/// Stops at the first file that is absent or has another checksum. Returns whether all were found.
bool download_single_files(const DataSet& set, const std::vector<fs::path>& names, Downloader& downloader,
                           FileContents& contents) {
  for (const fs::path& name : names) {
    const std::string& hash = set.hashes.at(name);
    if (contents.at(hash)) continue;
    auto content = downloader.download(set.files_url + encode_url_path(name));
    if (!content || sha256(*content) != hash) {
      tell(fmt::format("{}: {}; trying the whole archive", name.string(), content ? "wrong checksum" : "not found"));
      return false;
    }
    contents.at(hash) = std::move(content);
  }
  return true;
}

void download_archive(const DataSet& set, const std::vector<fs::path>& names, Downloader& downloader,
                      FileContents& contents) {
  const std::optional<std::string> archive = downloader.download(set.url);
  if (!archive) {
    throw std::runtime_error(fmt::format("{}: HTTP status 404; nothing was written", downloader.resolve_url(set.url)));
  }
  for_each_archived_file(*archive, [&](std::string content) {
    if (const auto found = contents.find(sha256(content)); found != contents.end()) found->second = std::move(content);
  });
  for (const fs::path& name : names) {
    if (contents.at(set.hashes.at(name))) continue;
    throw std::runtime_error(fmt::format("{}: holds no {} with the expected checksum; nothing was written",
                                         downloader.resolve_url(set.url), name.string()));
  }
}

/// Cobaya reads it from the top directory of the release. A complete set may be in a read-only directory.
void add_cobaya_version(const DataSet& set, const fs::path& data_directory) {
  const fs::path directory = data_directory / *set.folder.begin();
  const fs::path file = directory / "version.dat";
  if (set.cobaya_release.empty() || fs::exists(file) || access(directory.c_str(), W_OK) != 0) return;
  write_file(file, set.cobaya_release);
}

}  // namespace

fs::path default_manifest() { return install_prefix() / "share/cosmobelt/data_sets.yaml"; }

std::vector<DataSet> read_data_sets(const fs::path& manifest, const std::vector<std::string>& names) {
  const Setting root = Setting::load(manifest);
  std::vector<std::string> known;
  for (const Setting& entry : root.entries()) known.push_back(entry.key());
  std::vector<DataSet> sets;
  for (const std::string& name : names.empty() ? known : names) {
    const Setting* entry = root.find(name);
    if (entry == nullptr) throw InputError("data: there is no set '{}'; {}", name, suggest(name, known));
    DataSet& set = sets.emplace_back(entry->key(), entry->at("url").text(), entry->at("folder").text());
    for (const Setting& file : entry->at("files").entries()) set.hashes[file.key()] = file.text();
    if (const Setting* url = entry->find("files_url")) set.files_url = url->text();
    if (const Setting* release = entry->find("cobaya_release")) set.cobaya_release = release->text();
    if (const Setting* substitutes = entry->find("substitutes")) {
      for (const Setting& file : substitutes->entries()) set.substitute_hashes[file.key()] = file.text();
    }
  }
  return sets;
}

DataState inspect(const DataSet& set, const fs::path& data_folder) {
  DataState state;
  for (const auto& [name, hash] : set.hashes) {
    const fs::path file = data_folder / set.folder / name;
    if (!fs::exists(file)) {
      state.missing.push_back(name);
    } else if (sha256(read_file(file)) != hash) {
      state.changed.push_back(name);
    }
  }
  const auto is_intact = [&](const auto& substitute) {
    const fs::path file = data_folder / substitute.first;
    return fs::exists(file) && sha256(read_file(file)) == substitute.second;
  };
  state.is_substituted = !state.missing.empty() && state.changed.empty() && !set.substitute_hashes.empty() &&
                         std::ranges::all_of(set.substitute_hashes, is_intact);
  return state;
}

void fetch(const DataSet& set, const fs::path& data_folder, RetryPolicy retry_policy) {
  const fs::path folder = data_folder / set.folder;
  const DataState state = inspect(set, data_folder);
  if (!state.changed.empty()) {
    throw InputError("{}: differs from the release; move it away, and fetch again",
                     (folder / state.changed.front()).string());
  }
  if (!state.missing.empty()) {
    FileContents contents;
    for (const fs::path& name : state.missing) contents[set.hashes.at(name)];
    Downloader downloader(retry_policy);
    if (set.files_url.empty() || !download_single_files(set, state.missing, downloader, contents)) {
      download_archive(set, state.missing, downloader, contents);
    }
    for (const fs::path& name : state.missing) {
      fs::create_directories((folder / name).parent_path());
      write_file(folder / name, *contents.at(set.hashes.at(name)));
    }
  }
  add_cobaya_version(set, data_folder);
}

}  // namespace cosmobelt
