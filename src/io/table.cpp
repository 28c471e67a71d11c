#include "io/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "io/error.hpp"
#include "io/table_header.hpp"

namespace cosmobelt {
namespace {

using Places = std::vector<std::optional<std::size_t>>;
using Words = std::vector<std::string_view>;
using enum Column::Kind;

using Fields = std::vector<HeaderField>;

bool is_named(const Column& column, const HeaderField& field) {
  return std::ranges::contains(column.names, normalize_header_name(field.name), normalize_header_name);
}

const Column* find_missing_column(const std::vector<Column>& columns, const Fields& header) {
  const auto found = std::ranges::find_if(columns, [&](const Column& column) {
    return column.kind == required && std::ranges::none_of(header, std::bind_front(is_named, std::cref(column)));
  });
  return found == columns.end() ? nullptr : &*found;
}

/// The index in `columns` of each field that names one.
std::vector<std::size_t> find_named_columns(const std::vector<Column>& columns, const Fields& fields) {
  std::vector<std::size_t> indices;
  for (const HeaderField& field : fields) {
    const auto found = std::ranges::find_if(columns, [&](const Column& column) { return is_named(column, field); });
    if (found != columns.end()) indices.push_back(found - columns.begin());
  }
  return indices;
}

void check_units(const fs::path& file, const std::vector<Column>& columns, const Fields& header) {
  for (const Column& column : columns) {
    for (const HeaderField& field : header) {
      if (field.unit.empty() || !is_named(column, field)) continue;
      if (column.units.empty()
              ? field.unit.contains('%') && field.unit != "68%"
              : !std::ranges::contains(column.units, normalize_header_name(field.unit), normalize_header_name)) {
        throw InputError("{}: the header gives the column {} in '{:.40}'; convert it to {}", file.string(),
                         column.names[0], field.unit,
                         column.units.empty() ? "absolute values, with errors of 1 sigma" : column.units[0]);
      }
    }
  }
}

Places map_named_columns(const fs::path& file, const std::vector<Column>& columns, const Fields& header) {
  check_units(file, columns, header);
  Places places(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (is_named(columns[c], header[i]) && std::exchange(places[c], i)) {
        throw InputError("{}: the header names the column {} twice; rename one", file.string(), columns[c].names[0]);
      }
    }
  }
  return places;
}

/// Empty if rows of this width need a header.
Places map_default_columns(const std::vector<Column>& columns, std::size_t width) {
  const auto is_expected = [](const Column& column) { return column.kind == required || column.kind == positional; };
  const bool has_optional = std::cmp_greater(width, std::ranges::count_if(columns, is_expected));
  Places places(columns.size());
  std::size_t next = 0;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (is_expected(columns[c]) || (columns[c].kind == optional && has_optional)) places[c] = next++;
  }
  return next == width ? places : Places();
}

/// Distinguishes a description of the columns from a title, a sentence that mentions one, or a commented-out row.
bool describes_columns(const CommentSegment& comment, const std::vector<Column>& columns, std::size_t width) {
  const std::vector<std::size_t> named = find_named_columns(columns, comment.fields);
  const std::size_t named_count = named.size();
  if (named_count == 0) return comment.is_identifier_list(width);
  const bool names_extra = std::ranges::any_of(named, [&](std::size_t c) { return columns[c].kind == extra; });
  if (named_count >= width || (names_extra && named_count > 2)) return true;
  if (comment.declares_columns || (comment.fields.size() == width && !comment.is_prose)) return true;
  const bool starts_like_header = comment.fields.size() > 1 && is_named(columns[0], comment.fields[0]);
  if (starts_like_header && comment.delimiter_count + 1 >= width) return true;
  return !comment.has_numbers && ((named_count > 1 && 2 * named_count > comment.fields.size()) ||
                                  (starts_like_header && (!comment.is_prose || named_count > 1)));
}

std::string join_field_names(const Fields& fields) {
  std::string text;
  for (const HeaderField& field : fields) text += (text.empty() ? "" : " ") + field.name;
  return text;
}

std::string listed(const std::vector<Column>& columns) {
  std::vector<std::string> shown;
  for (const Column& column : columns) {
    if (column.kind != extra) shown.push_back((column.kind == optional ? "optionally " : "") + column.names[0]);
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

std::vector<std::string> list_microkelvin_squared_spellings() {
  std::vector<std::string> spellings;
  for (const char* micro : {"u", "mu", "micro", "\u03BC", "\u00B5"}) {
    for (const char* power : {"^2", "**2", "\u00B2", "^2 sr"}) spellings.push_back(fmt::format("{}K{}", micro, power));
  }
  return spellings;
}

Table::Table(fs::path file, std::string_view content, const std::vector<Column>& columns, Header header,
             std::size_t max_rows)
    : file_(std::move(file)), columns_(columns), lines_(content_lines(file_, content)) {
  const Words first = lines_.empty() ? Words() : split_cells(file_, lines_.front());
  width_ = first.size();
  int header_line_number = 0;
  if (!first.empty() && std::ranges::none_of(first, [](auto cell) { return parse_number(cell).has_value(); })) {
    Fields fields;
    std::ranges::transform(first, std::back_inserter(fields), parse_header_field);
    if (const Column* missing = find_missing_column(columns, fields)) {
      fail(0, fmt::format("has no column {}; a header names {}, and any other text starts with #", missing->names[0],
                          listed(columns)));
    }
    places_ = map_named_columns(file_, columns, fields);
    header_line_number = lines_.front().number;
    lines_.erase(lines_.begin());
  }
  if (lines_.empty() || rows() > max_rows) {
    throw InputError("{}: holds {} rows; give from 1 to {}", file_.string(), rows(), max_rows);
  }
  map_columns_by_comments(content, header, header_line_number);
  if (places_.empty() && header == Header::needed) fail(0, "needs a header above it that names " + listed(columns));
  if (places_.empty() || std::ranges::max(places_) >= width_) {
    fail(0, fmt::format("has {} columns; each row needs {}, unless a header names them", width_, listed(columns)));
  }
  for (std::size_t row = 0; row < rows(); ++row) {
    const Words cells = split_cells(file_, lines_[row]);
    if (cells.size() != width_) {
      fail(row, fmt::format("has {} columns, not {}; fill every cell, and use commas if one holds a space",
                            cells.size(), width_));
    }
    cells_.append_range(cells);
  }
}

void Table::map_columns_by_comments(std::string_view content, Header header, int header_line_number) {
  std::vector<CommentSegment> comments = parse_comments(content);
  std::erase_if(comments, [&](const CommentSegment& comment) { return comment.line_number < header_line_number; });
  for (const CommentSegment& comment : comments) {
    // Released tables name more columns than they fill.
    const bool fits = header == Header::needed ? comment.fields.size() >= width_ : comment.fields.size() == width_;
    const std::size_t named_count = find_named_columns(columns_, comment.fields).size();
    if (!fits || find_missing_column(columns_, comment.fields) != nullptr ||
        (header == Header::optional && (named_count < 2 || (comment.is_prose && named_count < width_)))) {
      continue;
    }
    const Places named = map_named_columns(file_, columns_, comment.fields);
    if (!places_.empty() && places_ != named) {
      throw InputError("{}:{}: the header '{:.80}' contradicts an earlier one; keep one", file_.string(),
                       comment.line_number, join_field_names(comment.fields));
    }
    places_ = named;
  }
  if (!places_.empty() || header == Header::needed) return;

  places_ = map_default_columns(columns_, width_);
  std::erase_if(comments, [&](const CommentSegment& comment) { return !describes_columns(comment, columns_, width_); });
  if (comments.empty()) return;
  std::vector<std::size_t> described;  // columns, in the order of their first mention
  for (const CommentSegment& comment : comments) {
    check_units(file_, columns_, comment.fields);
    for (const std::size_t c : find_named_columns(columns_, comment.fields)) {
      if (!std::ranges::contains(described, c)) described.push_back(c);
    }
  }
  // "TT, EE and BB noise" leaves the first column implicit, unless a one-word-per-column header starts with another.
  const auto renames_first_column = [&](const CommentSegment& comment) {
    return comment.fields.size() == width_ && !find_named_columns(columns_, {comment.fields[0]}).empty();
  };
  if (!std::ranges::contains(described, 0U) && std::ranges::none_of(comments, renames_first_column)) {
    described.insert(described.begin(), 0);
  }
  Places described_places(columns_.size());
  for (std::size_t i = 0; i < described.size(); ++i) described_places[described[i]] = i;
  if (described_places == places_) return;
  const CommentSegment& last = comments.back();
  const Column* missing = last.fields.size() == width_ ? find_missing_column(columns_, last.fields) : nullptr;
  throw InputError(
      "{}:{}: the comment '{:.80}' {}; name each of the {} columns with one word ({}), or remove the comment if it is "
      "not a header",
      file_.string(), last.line_number, join_field_names(last.fields),
      missing != nullptr ? "is a header that has no column " + missing->names[0]
                         : "seems to reorder or rename the columns",
      width_, listed(columns_));
}

bool Table::has_unknown_columns() const {
  return std::cmp_less(std::ranges::count_if(places_, [](const auto& place) { return place.has_value(); }), width_);
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  return cells_[row * width_ + places_[column].value()];
}

double Table::number(std::size_t row, std::size_t column) const {
  return cell_number(file_, lines_[row], text(row, column));
}

double Table::positive(std::size_t row, std::size_t column) const {
  const double value = number(row, column);
  if (value <= 0) fail(row, fmt::format("{} must be above zero; correct it", columns_[column].names[0]));
  return value;
}

Eigen::MatrixXd Table::numbers(std::size_t columns) const {
  Eigen::MatrixXd values(rows(), columns);
  for (Eigen::Index row = 0; row < values.rows(); ++row) {
    for (Eigen::Index column = 0; column < values.cols(); ++column) values(row, column) = number(row, column);
  }
  return values;
}

void Table::fail(std::size_t row, const std::string& message) const {
  throw InputError("{}:{}: {}", file_.string(), lines_[row].number, message);
}

}  // namespace cosmobelt
