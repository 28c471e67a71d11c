#include "inference/result_folder.hpp"

#include "fit/compiled_file.hpp"
#include "inference/summary_file.hpp"
#include "inference/toys/toy_table_index.hpp"
#include "inference/version.hpp"
#include "io/checked_json.hpp"

namespace cosmobelt {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kOwner = "owner.json";
constexpr const char* kSummary = "summary.json";
constexpr const char* kTableIndex = "toys.cbor";

fs::path kept_summary(const fs::path& folder, const std::string& command) {
  return folder / fmt::format("summary-{}.json", command);
}

/// summary.json and the kept summaries, as far as they exist.
std::vector<fs::path> list_summary_files(const fs::path& directory, const Json& commands) {
  std::vector<fs::path> files = {directory / kSummary};
  for (const auto& [command, settings] : commands.items()) files.push_back(kept_summary(directory, command));
  std::erase_if(files, [](const fs::path& file) { return !fs::exists(file); });
  return files;
}

/// For an owner.json without `versions`, which only cosmobelt 0.1.0 wrote. A killed run has no summary to say so.
std::vector<std::string> recover_versions(const fs::path& directory, const Json& commands) {
  std::vector<std::string> versions;
  for (const fs::path& file : list_summary_files(directory, commands)) {
    const std::string found = read_summary_file(file).at("provenance").at("version");
    if (!std::ranges::contains(versions, found)) versions.push_back(found);
  }
  if (versions.empty()) versions.emplace_back("0.1.0");
  return versions;
}

/// The files that one command's toys leave in `directory`.
void verify_toy_files(const fs::path& directory) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(directory, absent)) {
    const std::string name = entry.path().filename();
    if (name == ResultFolder::kCompiled) {
      read_document(entry, CompiledFile::kFormat);
    } else if (name == ResultFolder::kTally) {
      const ToyTableIndex verified(directory / ResultFolder::kTables, Tally::load(entry));
    } else if (name.starts_with("tally-") && name.ends_with(".cbor")) {
      read_document(entry, Tally::kFormat);
    }
  }
}

/// A belt made of some of the shards must not outlast the tally that it came from. Every other summary stays true,
/// since the same command can only write the same files again.
void withdraw_partial_belt(const fs::path& folder) {
  for (const fs::path& file : {folder / kSummary, kept_summary(folder, "neyman")}) {
    if (!fs::exists(file)) continue;
    Json summary = read_summary_file(file);
    if (summary["command"] != "neyman" || summary["toys"]["done"] == summary["toys"]["toys"]) continue;
    for (const std::string name : {"profile", "belt", "p_values", "estimates", "region", "exact_neyman"}) {
      for (const char* kind : {".pdf", ".png"}) fs::remove(folder / ResultFolder::kFigures / (name + kind));
    }
    fs::remove(file);
  }
}

}  // namespace

Owner Owner::load(const fs::path& folder) {
  constexpr std::string_view kRemedy = "restore it, or use another directory";
  const fs::path file = folder / kOwner;
  if (!fs::exists(file)) {
    throw InputError("{}: holds no cosmobelt result ({} is missing); check the path", folder.string(), kOwner);
  }
  const Json stored = read_checked_json(file, kFormatVersion, kRemedy).object;
  try {
    if (const Json& commands = stored.at("commands"); commands.is_object()) {
      return {stored.at("name"), stored.at("study_sha256"), commands,
              stored.contains("versions") ? stored["versions"].get<std::vector<std::string>>()
                                          : recover_versions(folder, commands)};
    }
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  throw InputError("{}: is damaged (a key is missing or has the wrong type); {}", file.string(), kRemedy);
}

void verify_result_files(const fs::path& directory) {
  const Json commands = Owner::load(directory).commands;
  for (const fs::path& file : list_summary_files(directory, commands)) read_summary_file(file);
  for (const auto& [command, settings] : commands.items()) {
    verify_toy_files(command == "neyman" ? directory : directory / command);
  }
}

Json load_finished_summary(const fs::path& directory) {
  verify_result_files(directory);
  const fs::path file = directory / kSummary;
  if (!fs::exists(file)) {
    throw InputError("{}: holds no summary yet ({} is missing); finish its run", directory.string(), kSummary);
  }
  return read_summary_file(file);
}

ResultFolder::ResultFolder(fs::path path, Owner wanted, std::string resolved_study)
    : path_(std::move(path)),
      existed_(fs::exists(path_)),
      lock_(std::in_place, path_),
      owner_(std::move(wanted)),
      command_(owner_.commands.begin().key()),
      resolved_study_(std::move(resolved_study)) {
  const auto refuse = [&](const std::string& what) {
    throw InputError("{}: holds {}; choose another folder with --output, or remove this one", path_.string(), what);
  };
  if (!fs::exists(path_ / kOwner)) {
    for (const char* name : {kSummary, kStudy, kCompiled, kTally, kTables, kTableIndex, kSpectra, kChains, kFigures}) {
      if (fs::exists(path_ / name)) refuse(fmt::format("a {} that is not this study's, and no {}", name, kOwner));
    }
    add_versions({version()});
    return;
  }
  Owner present = Owner::load(path_);
  if (present.study != owner_.study) refuse("the result of a different study");
  if (present.commands.value(command_, owner_.commands[command_]) != owner_.commands[command_]) {
    refuse(fmt::format("a `{}` result made with {}", command_, present.commands[command_].dump()));
  }
  verify_result_files(path_);
  present.commands.update(owner_.commands);
  owner_ = std::move(present);
  add_versions({version()});
}

ResultFolder::~ResultFolder() {
  lock_.reset();  // its file is in the directory
  std::error_code ignored;
  if (!existed_ && !claimed_) fs::remove(path_, ignored);
}

void ResultFolder::add_versions(const std::vector<std::string>& versions) {
  // In a new directory, the versions of copied files contributed before this one.
  std::vector<std::string> all = fs::exists(path_ / kOwner) ? owner_.versions : std::vector<std::string>();
  all.append_range(versions);
  all.append_range(std::exchange(owner_.versions, {}));
  for (const std::string& added : all) {
    if (!std::ranges::contains(owner_.versions, added)) owner_.versions.push_back(added);
  }
  if (claimed_) write_owner();
}

void ResultFolder::write_owner() const {
  write_checked_json(path_ / kOwner, {{"format", kFormatVersion},
                                      {"name", owner_.name},
                                      {"study_sha256", owner_.study},
                                      {"commands", owner_.commands},
                                      {"versions", owner_.versions}});
}

fs::path ResultFolder::claim(const std::string& name) {
  if (!std::exchange(claimed_, true)) {
    write_owner();
    // The study file keeps the toy settings of the belt, which `merge` reads from it.
    if (command_ == "neyman" || !owner_.commands.contains("neyman")) write_file(path_ / kStudy, resolved_study_);
    for (const fs::path& folder : {path_, path_ / command_}) {
      remove_unfinished_files(folder);
      remove_unfinished_files(folder / kTables);
    }
    remove_unfinished_files(path_ / kFigures);
    if (command_ == "neyman") withdraw_partial_belt(path_);
  }
  return path_ / name;
}

void ResultFolder::write_summary(const Json& summary) {
  const fs::path file = claim(kSummary);
  const std::string earlier = fs::exists(file) ? read_summary_file(file).value("command", "") : "";
  if (earlier != command_ && owner_.commands.contains(earlier)) {
    write_file(kept_summary(path_, earlier), read_file(file));
  }
  write_checked_json(file, summary);
  fs::remove(kept_summary(path_, command_));
}

}  // namespace cosmobelt
