#include "io/checked_json.hpp"

#include "io/sha256.hpp"

namespace cosmobelt {
namespace {

constexpr const char* kChecksumKey = "sha256";

/// Hashes the CBOR encoding, which does not depend on how a library prints doubles.
std::string hash_json_values(const Json& object) {
  std::string bytes;
  Json::to_cbor(object, bytes);
  return sha256(bytes);
}

}  // namespace

void write_checked_json(const fs::path& file, const Json& object) {
  // Hash what a reader will parse: NaN becomes null, and bytes of file names that are not UTF-8 are replaced.
  Json stored = Json::parse(object.dump(-1, ' ', false, Json::error_handler_t::replace));
  const std::string checksum = hash_json_values(stored);
  stored[kChecksumKey] = checksum;
  write_file(file, stored.dump(2) + "\n");
}

CheckedJson read_checked_json(const fs::path& file, int max_format, std::string_view remedy) {
  const auto make_error = [&](std::string_view reason) {
    return InputError("{}: is damaged ({}); {}", file.string(), reason, remedy);
  };
  Json object = Json::parse(read_file(file), nullptr, false);
  if (!object.is_object()) throw make_error("it is truncated or not a JSON object");
  const Json format = object.value("format", Json());
  if (!format.is_number_unsigned()) throw make_error("`format` is missing or not a version number");
  if (format > max_format) {
    throw InputError("{}: has format version {}, so it was written by a newer cosmobelt; upgrade", file.string(),
                     format.dump());
  }
  const bool has_checksum = object.contains(kChecksumKey);
  if (has_checksum) {
    const Json expected = object[kChecksumKey];
    object.erase(kChecksumKey);
    if (expected != hash_json_values(object)) throw make_error("its values do not match its `sha256`");
  }
  return {std::move(object), has_checksum};
}

}  // namespace cosmobelt
