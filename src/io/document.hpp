// The container of every binary file that cosmobelt stores: CBOR with a kind, a format version and a checksum.
#pragma once

#include <Eigen/Core>
#include <cstring>
#include <nlohmann/json.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "io/error.hpp"
#include "io/files.hpp"

namespace cosmobelt {

using Json = nlohmann::ordered_json;

struct Format {
  std::string_view kind;
  int version;
};

void write_document(const fs::path& path, const Format& format, const Json& body);

/// Refuses a damaged file, a file of another kind and a file of a newer version.
Json read_document(const fs::path& path, const Format& format);

/// Arrays are stored as their little-endian bytes.
template <class T>
Json to_bytes(std::span<const T> values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return Json::binary({first, first + values.size_bytes()});
}

template <class T>
std::vector<T> from_bytes(const Json& stored) {
  const auto& bytes = stored.get_binary();
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

Json matrix_to_json(const Eigen::MatrixXd& matrix);
Eigen::MatrixXd matrix_from_json(const Json& stored);

}  // namespace cosmobelt
