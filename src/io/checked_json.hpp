// JSON files with a `format` version and a `sha256` of their values. Whitespace does not enter the checksum.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

void write_checked_json(const fs::path& file, const Json& object);

struct CheckedJson {
  Json object;        ///< without the checksum
  bool has_checksum;  ///< false for the files of cosmobelt 0.1.0, whose keys the caller must validate
};

/// Refuses a file that is damaged or whose `format` exceeds `max_format`. `remedy` ends the message about damage.
CheckedJson read_checked_json(const fs::path& file, int max_format, std::string_view remedy);

}  // namespace cosmobelt
