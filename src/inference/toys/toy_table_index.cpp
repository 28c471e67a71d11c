#include "inference/toys/toy_table_index.hpp"

#include "io/document_loader.hpp"
#include "io/sha256.hpp"

namespace cosmobelt {
namespace {

bool is_table_counted(const std::string& name, const std::vector<ToyRange>& counted) {
  const auto range = parse_table_name(name);
  return range && std::ranges::any_of(
                      counted, [&](ToyRange done) { return done.first <= range->first && range->end <= done.end; });
}

}  // namespace

ToyTableIndex::ToyTableIndex(fs::path directory, const Tally& tally) : directory_(std::move(directory)) {
  if (directory_.empty()) return;
  verify_stored_checksums(tally);
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(directory_, absent)) {
    const std::string name = entry.path().filename();
    if (checksums_.contains(name) || !is_table_counted(name, tally.done)) continue;
    const std::string content = read_file(entry);
    if (!is_valid_table(content, *parse_table_name(name), tally.scan)) {
      refuse_table(name, "is damaged (it cannot be read as the table of these toys)");
    }
    checksums_[name] = sha256(content);
  }
  if (!tally.scan.empty()) verify_coverage(tally);
}

void ToyTableIndex::refuse_table(const std::string& name, std::string_view fault) const {
  throw InputError("{}: {}; restore it, or remove tally.cbor in {} and run its command again",
                   (directory_ / name).string(), fault, directory_.parent_path().string());
}

void ToyTableIndex::verify_stored_checksums(const Tally& tally) {
  if (!fs::exists(get_index_file())) return;
  checksums_ = load_document(get_index_file(), kFormat, [](const Json& stored) {
    return stored.at("sha256").get<std::map<std::string, std::string>>();
  });
  std::erase_if(checksums_, [&](const auto& entry) { return !is_table_counted(entry.first, tally.done); });
  for (const auto& [name, checksum] : checksums_) {
    if (!fs::exists(directory_ / name)) refuse_table(name, "is missing");
    if (sha256(read_file(directory_ / name)) != checksum) refuse_table(name, "is damaged (its SHA-256 has changed)");
  }
}

/// Every counted toy below kTabulatedToys has a row in a table, whether or not an index was stored.
void ToyTableIndex::verify_coverage(const Tally& tally) const {
  for (const ToyRange& done : tally.done) {
    ToyRange gap{done.first, std::min(done.end, kTabulatedToys)};
    for (const auto& [name, checksum] : checksums_) {
      const ToyRange range = *parse_table_name(name);
      if (range.first <= gap.first) {
        gap.first = std::max(gap.first, range.end);
      } else {
        gap.end = std::min(gap.end, range.first);
      }
    }
    if (gap.first < gap.end) refuse_table(get_table_name(gap), "is missing");
  }
}

void ToyTableIndex::remove_unindexed_tables() const {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(directory_, absent)) {
    const std::string name = entry.path().filename();
    if (parse_table_name(name) && !checksums_.contains(name)) fs::remove(entry);
  }
}

void ToyTableIndex::add_table(const ToyTable& table) {
  if (const auto file = table.save(directory_)) checksums_[file->filename()] = sha256(read_file(*file));
}

void ToyTableIndex::copy_tables(const ToyTableIndex& shard, const std::vector<ToyRange>& present) {
  for (const auto& [name, checksum] : shard.checksums_) {
    if (is_table_counted(name, present)) continue;
    fs::create_directories(directory_);
    write_file(directory_ / name, read_file(shard.directory_ / name));
    checksums_[name] = checksum;
  }
}

void ToyTableIndex::save() const {
  if (directory_.empty() || (checksums_.empty() && !fs::exists(get_index_file()))) return;
  write_document(get_index_file(), kFormat, {{"sha256", checksums_}});
}

}  // namespace cosmobelt
