#include "io/document.hpp"

#include <boost/crc.hpp>

#include "io/document_loader.hpp"

namespace cosmobelt {
namespace {

std::uint32_t checksum(const std::vector<std::uint8_t>& bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

/// The parser recurses without limit, so it gets only the short head, and then a body that has its checksum.
std::optional<Json> checked_body(const fs::path& path, std::string_view content, const Format& format) {
  constexpr std::size_t kMaxHeadBytes = 200;
  constexpr std::string_view kBodyKey = "\144body";
  constexpr char kMapOfThree = '\xA3';
  const auto end = content.substr(0, kMaxHeadBytes).find(kBodyKey);
  if (end == std::string_view::npos || !content.starts_with(kMapOfThree + 1)) return std::nullopt;
  const Json head = Json::from_cbor(kMapOfThree + std::string(content.substr(1, end - 1)));
  if (head.at("kind") != format.kind || !head.at("version").is_number_unsigned()) return std::nullopt;
  if (head.at("version") > format.version) {
    throw InputError("{}: has format version {}, but this cosmobelt reads up to {}; upgrade cosmobelt", path.string(),
                     head.at("version").dump(), format.version);
  }
  content.remove_prefix(end + kBodyKey.size());
  const bool is_byte_string = !content.empty() && content.front() >= '\x40' && content.front() <= '\x5B';
  if (!is_byte_string || head.at("version") != format.version) return std::nullopt;
  const Json body = Json::from_cbor(content);
  if (checksum(body.get_binary()) != head.at("crc32")) return std::nullopt;
  return Json::from_cbor(body.get_binary());
}

}  // namespace

void write_document(const fs::path& path, const Format& format, const Json& body) {
  auto bytes = Json::to_cbor(body);
  Json document = {{"kind", format.kind}, {"version", format.version}, {"crc32", checksum(bytes)}};
  document["body"] = Json::binary(std::move(bytes));
  std::string content;
  Json::to_cbor(document, content);
  write_file(path, content);
}

Json read_document(const fs::path& path, const Format& format) {
  try {
    if (auto body = checked_body(path, read_file(path), format)) return std::move(*body);
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  fail_damaged(path, format);
}

void fail_damaged(const fs::path& path, const Format& format) {
  throw InputError("{}: is cut off, damaged or not a {} file; restore it or make it again", path.string(), format.kind);
}

Json matrix_to_json(const Eigen::MatrixXd& matrix) {
  return {{"rows", matrix.rows()},
          {"columns", matrix.cols()},
          {"float64", to_bytes(std::span<const double>(matrix.data(), matrix.size()))}};
}

Eigen::MatrixXd matrix_from_json(const Json& stored) {
  const auto values = from_bytes<double>(stored.at("float64"));
  require_consistent(stored.at("rows").is_number_integer() && stored.at("columns").is_number_integer());
  const Eigen::Index rows = stored.at("rows");
  const Eigen::Index columns = stored.at("columns");
  require_consistent(rows >= 0 && columns >= 0 && std::max(rows, columns) <= std::numeric_limits<int>::max() &&
                     rows * columns == std::ssize(values));
  return Eigen::Map<const Eigen::MatrixXd>(values.data(), rows, columns);
}

}  // namespace cosmobelt
