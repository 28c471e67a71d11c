#include "io/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "io/error.hpp"

namespace cosmobelt {
namespace {

constexpr std::string_view kBlank = " \t\r";

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  std::string digits(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
  std::ranges::replace_if(digits, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  // Fortran drops the letter from an exponent of three digits: 1.5-120.
  if (const auto sign = digits.find_last_of("+-"); sign < digits.size() && sign + 4 == digits.size() &&
                                                   digits.find('.') < sign && digits.find_first_of("eE") > sign) {
    digits.insert(sign, "e");
  }
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(kBlank);
  return first == std::string_view::npos ? std::string_view()
                                         : text.substr(first, text.find_last_not_of(kBlank) + 1 - first);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

std::string suggest(std::string_view given, const std::vector<std::string>& choices) {
  given = given.substr(0, 200);
  const auto distance = [&](const std::string& choice) {
    return std::pair(edit_distance(lower_case(given), lower_case(choice)), edit_distance(given, choice));
  };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end()) return "remove it";
  if (distance(*nearest).first <= 1 + given.size() / 3) return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("choose from {}", fmt::join(choices, ", "));
}

std::optional<std::size_t> find_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lower_case(text), lower_case);
  if (found == choices.end()) return std::nullopt;
  return found - choices.begin();
}

std::string unknown_choice(std::string_view text, const std::vector<std::string>& choices) {
  return fmt::format("'{:.60}' is unknown; {}", text, suggest(text, choices));
}

std::vector<Line> content_lines(const fs::path& path, std::string_view content) {
  constexpr int kMaxLines = 20'000'000;
  if (content.contains('\0')) {
    throw InputError("{}: is not plain text; save it as UTF-8", path.string());
  }
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  std::vector<Line> lines;
  for (int number = 1; !content.empty(); ++number) {
    if (number > kMaxLines) throw InputError("{}: has more than {} lines; check the path", path.string(), kMaxLines);
    const std::string_view whole = content.substr(0, content.find_first_of("\r\n"));
    content.remove_prefix(whole.size());
    content.remove_prefix(content.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, content.size()));
    const std::size_t comment = std::min(whole.find('#'), whole.size());
    for (const char* error : {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}) {
      if (whole.substr(comment).starts_with(error)) {
        throw InputError("{}:{}: holds a spreadsheet's {}; give a number, or remove the row", path.string(), number,
                         error);
      }
    }
    const std::string_view text = trimmed(whole.substr(0, comment));
    if (text.find_first_not_of(",; \t\"") != std::string_view::npos) lines.push_back({number, text});
  }
  return lines;
}

std::vector<std::string_view> split_cells(const fs::path& path, const Line& line) {
  std::string_view rest = line.text.substr(0, line.text.find_last_not_of(",; \t") + 1);
  const bool semicolons = rest.contains(';');
  const char separator = semicolons ? ';' : ',';
  const bool delimited = rest.contains(separator);
  std::vector<std::string_view> cells;
  while (!rest.empty()) {
    const auto end = std::min(delimited ? rest.find(separator) : rest.find_first_of(kBlank), rest.size());
    std::string_view cell = trimmed(rest.substr(0, end));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
    if (cell.empty()) {
      throw InputError("{}:{}: column {} is empty; fill it in", path.string(), line.number, cells.size() + 1);
    }
    if (delimited && (cell.contains(',') || cell.contains('\t'))) {
      throw InputError("{}:{}: '{:.40}' mixes separators; use one kind, and a point for decimals", path.string(),
                       line.number, cell);
    }
    cells.push_back(cell);
    rest = trimmed(rest.substr(std::min(end + 1, rest.size())));
  }
  return cells;
}

double cell_number(const fs::path& path, const Line& line, std::string_view cell) {
  if (const auto value = parse_number(cell)) return *value;
  throw InputError("{}:{}: '{:.40}' is not a finite number; write it like -1.5e3, or start a comment with #",
                   path.string(), line.number, cell);
}

Eigen::MatrixXd parse_table(const fs::path& path, std::string_view content) {
  const auto lines = content_lines(path, content);
  if (lines.empty()) throw InputError("{}: holds no numbers; restore the file", path.string());
  std::vector<double> values;
  std::size_t width = 0;
  for (const Line& line : lines) {
    const auto cells = split_cells(path, line);
    if (width == 0) width = cells.size();
    for (const auto cell : cells) values.push_back(cell_number(path, line, cell));
    if (cells.size() != width) {
      throw InputError("{}:{}: has {} columns where earlier lines have {}; if the file is cut off, restore it",
                       path.string(), line.number, cells.size(), width);
    }
  }
  return Eigen::Map<Eigen::MatrixXd>(values.data(), static_cast<Eigen::Index>(width), std::ssize(lines)).transpose();
}

}  // namespace cosmobelt
