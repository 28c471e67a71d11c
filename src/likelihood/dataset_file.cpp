#include "likelihood/dataset_file.hpp"

#include <cmath>

#include "io/text.hpp"

namespace cosmobelt {
namespace {

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  const bool is_quoted =
      text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.find(text[0], 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// The file that a line such as DEFAULT(file) names.
std::optional<std::string_view> included_by(std::string_view line) {
  const auto open = line.find('(');
  const std::string word = lower_case(trimmed(line.substr(0, open)));
  if ((word != "default" && word != "include") || !line.ends_with(')')) return std::nullopt;
  return unquoted(line.substr(open + 1, line.size() - open - 2));
}

}  // namespace

DatasetFile::DatasetFile(const Setting& entry, fs::path file, TermContext& context)
    : entry_(entry), file_(std::move(file)) {
  include(file_, context, 0);
  const Setting* overrides = entry.find("dataset_params");
  if (overrides == nullptr) return;
  for (const Setting& setting : overrides->entries()) {
    std::string value;
    if (!setting.is_empty()) {
      for (const Setting& item : setting.items()) value += (value.empty() ? "" : " ") + item.text();
    }
    overrides_[setting.key()] = values_[lower_case(setting.key())] = value;
  }
}

void DatasetFile::include(const fs::path& file, TermContext& context, int depth) {
  if (depth > 8) throw InputError("{}: DEFAULT() files include each other; break the loop", file.string());
  const std::string content = context.read(entry_, file);
  std::map<std::string, std::string> own;
  std::vector<fs::path> defaults;
  for (const Line& line : content_lines(file, content)) {
    if (const auto name = included_by(line.text)) {
      defaults.push_back(file.parent_path() / *name);
      continue;
    }
    const auto equals = line.text.find('=');
    if (equals == std::string_view::npos) {
      // Released files carry stray lines, which CosmoMC skips too. One matters only if its key is asked for.
      strays_.emplace(lower_case(line.text.substr(0, line.text.find_first_of(": \t"))),
                      fmt::format("{}:{}", file.string(), line.number));
      continue;
    }
    if (!own.emplace(lower_case(trimmed(line.text.substr(0, equals))), unquoted(line.text.substr(equals + 1))).second) {
      throw InputError("{}:{}: this key is given twice; keep one", file.string(), line.number);
    }
  }
  values_.merge(own);
  for (const fs::path& other : defaults) include(other, context, depth + 1);
}

void DatasetFile::prefer(const std::string& key, const std::string& value) {
  const Setting* overrides = entry_.find("dataset_params");
  if (overrides == nullptr || overrides->find(key) == nullptr) values_[key] = value;
}

std::string DatasetFile::text(const std::string& key) const {
  if (const auto stray = strays_.find(lower_case(key)); stray != strays_.end()) {
    throw InputError("{}: write `{} = value`, or start a comment with #", stray->second, key);
  }
  const auto found = values_.find(lower_case(key));
  return found == values_.end() ? "" : found->second;
}

std::vector<std::string> DatasetFile::words(const std::string& key) const {
  const std::string value = text(key);
  const auto cells = split_cells(file_, {0, value});
  return {cells.begin(), cells.end()};
}

std::vector<int> DatasetFile::integers(const std::string& key) const {
  std::vector<int> numbers;
  for (const std::string& word : words(key)) {
    const double number = parse_number(word).value_or(-1);
    if (number < 0 || number > 1e6 || number != std::floor(number)) {
      fail(key, fmt::format("'{:.40}' is not a whole number from 0 to a million; correct it", word));
    }
    numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

int DatasetFile::integer(const std::string& key) const {
  const auto numbers = integers(key);
  if (numbers.size() != 1) fail(key, "needs one whole number; if the file is cut off, restore it");
  return numbers[0];
}

double DatasetFile::positive(const std::string& key, double fallback) const {
  const double value = text(key).empty() ? fallback : parse_number(text(key)).value_or(0);
  if (value <= 0) fail(key, "needs a number above zero; correct it");
  return value;
}

bool DatasetFile::flag(const std::string& key) const {
  const std::string value = lower_case(text(key));
  if (value != "t" && value != "true" && value != "f" && value != "false" && !value.empty()) {
    fail(key, "needs T or F; correct it");
  }
  return value.starts_with('t');
}

std::pair<int, int> DatasetFile::used_bins() const {
  const int total = integer("nbins");
  const int first = text("use_min").empty() ? 1 : integer("use_min");
  const int last = text("use_max").empty() ? total : integer("use_max");
  if (first < 1 || last < first || last > total) {
    fail(first < 1 ? "use_min" : "use_max", fmt::format("give use_min <= use_max, both from 1 to {}", total));
  }
  return {first - 1, last - first + 1};
}

Eigen::MatrixXd DatasetFile::windows(const std::string& prefix, int bin, int rows, TermContext& context) const {
  std::string file = path(prefix + "files");
  const auto marker = file.rfind("%u");
  if (marker == std::string::npos) fail(prefix + "files", "needs %u for the bin number; restore the file");
  file.replace(marker, 2, std::to_string(bin + 1));
  const int l_min = integer("cl_lmin");
  const int l_max = integer("cl_lmax");
  if (l_min < 2 || l_max <= l_min || l_max > 20000) fail("cl_lmax", "give 2 <= cl_lmin < cl_lmax <= 20000");
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(l_max - l_min + 1, std::ssize(words(prefix + "in_order")));
  const Eigen::MatrixXd table = context.table(entry_, file, rows, 1 + weights.cols());
  for (const auto& row : table.rowwise()) {
    if (row[0] != std::floor(row[0])) throw InputError("{}: {} is no multipole; correct it", file, row[0]);
    if (row[0] >= l_min && row[0] <= l_max) {
      weights.row(static_cast<int>(row[0]) - l_min) = row.segment(1, weights.cols());
    }
  }
  return weights;
}

fs::path DatasetFile::path(const std::string& key, const fs::path& folder) const {
  if (text(key).empty()) fail(key, "needs a file name; if the file is cut off, restore it");
  return (folder.empty() ? file_.parent_path() : folder) / text(key);
}

void DatasetFile::fail(const std::string& key, const std::string& message) const {
  if (const Setting* overrides = entry_.find("dataset_params")) {
    if (const Setting* setting = overrides->find(key)) setting->fail(message);
  }
  throw InputError("{}: {}: {}", file_.string(), key, message);
}

}  // namespace cosmobelt
