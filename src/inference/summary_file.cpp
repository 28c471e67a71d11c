#include "inference/summary_file.hpp"

#include <map>

#include "io/checked_json.hpp"

namespace cosmobelt {
namespace {

struct RequiredKey {
  const char* parent;  ///< JSON pointer; the key is required only if this exists, and in each row if it is an array
  const char* key;
  bool (Json::*has_expected_type)() const noexcept;
};

/// What every summary without a checksum has. Summaries with one are not held to this list, so it never grows.
constexpr auto kRequiredKeys = std::to_array<RequiredKey>({{"", "command", &Json::is_string},
                                                           {"", "provenance", &Json::is_object},
                                                           {"", "simulated", &Json::is_boolean},
                                                           {"", "levels", &Json::is_array},
                                                           {"", "output", &Json::is_string},
                                                           {"", "exact", &Json::is_object},
                                                           {"", "timing", &Json::is_object},
                                                           {"", "problems", &Json::is_array},
                                                           {"/provenance", "version", &Json::is_string},
                                                           {"/provenance", "device", &Json::is_string},
                                                           {"/provenance", "terms", &Json::is_object},
                                                           {"/exact", "status", &Json::is_string},
                                                           {"/exact", "max_t_error", &Json::is_primitive},
                                                           {"/best_fit", "chi2", &Json::is_primitive},
                                                           {"/best_fit", "params", &Json::is_object},
                                                           {"/profile", "at", &Json::is_object},
                                                           {"/profile", "t", &Json::is_primitive},
                                                           {"/belt", "at", &Json::is_object},
                                                           {"/belt", "failed", &Json::is_number},
                                                           {"/intervals", "method", &Json::is_string},
                                                           {"/intervals", "level", &Json::is_number},
                                                           {"/intervals", "pieces", &Json::is_array},
                                                           {"/toys", "toys", &Json::is_number},
                                                           {"/toys", "done", &Json::is_number},
                                                           {"/toys", "total", &Json::is_number}});

/// The JSON pointer of the first required key that is missing or has the wrong type.
std::optional<std::string> find_invalid_key(const Json& summary) {
  for (const auto& [parent, key, has_expected_type] : kRequiredKeys) {
    const Json::json_pointer pointer(parent);
    if (!summary.contains(pointer)) continue;
    const auto is_valid = [&](const Json& row) { return row.contains(key) && (row[key].*has_expected_type)(); };
    const Json& value = summary[pointer];
    if (!(value.is_array() ? std::ranges::all_of(value, is_valid) : is_valid(value))) {
      return fmt::format("{}/{}", parent, key);
    }
  }
  if (!std::ranges::all_of(summary["problems"], &Json::is_string)) return "/problems";

  const char* intervals = summary.contains("regions") ? "regions" : "intervals";
  std::map<std::string, std::vector<const char*>> blocks_by_command = {
      {"evaluate", {"chi2", "chi2_terms", "params"}},
      {"fit", {"best_fit"}},
      {"profile", {"best_fit", "profile", intervals}},
      {"neyman", {"best_fit", "profile", intervals, "belt", "toys"}},
      {"diagnose", {"diagnostics", "verdict"}},
      {"significance", {"significance"}},
      {"forecast", {"forecast"}},
      {"posterior", {"posterior"}},
      {"verify", {"verify"}}};
  for (const char* block : blocks_by_command[summary["command"].get<std::string>()]) {
    if (!summary.contains(block)) return fmt::format("/{}", block);
  }
  return std::nullopt;
}

}  // namespace

Json read_summary_file(const fs::path& file) {
  constexpr std::string_view kRemedy = "restore it, or remove it and run its command again";
  auto [summary, has_checksum] = read_checked_json(file, kSummaryFormatVersion, kRemedy);
  if (const auto key = has_checksum ? std::nullopt : find_invalid_key(summary)) {
    throw InputError("{}: is damaged (`{}` is missing or has the wrong type); {}", file.string(), *key, kRemedy);
  }
  return std::move(summary);
}

}  // namespace cosmobelt
