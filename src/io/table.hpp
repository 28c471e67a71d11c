// A text table whose columns have names.
#pragma once

#include "io/text.hpp"

namespace cosmobelt {

struct Column {
  enum class Kind : std::uint8_t {
    required,
    optional,
    positional,  ///< required in a table without a header; a header may omit it
    extra,       ///< optional, and absent from a table without a header
  };

  std::vector<std::string> names;  ///< the usual one first; they match in any letter case, with or without underscores
  Kind kind = Kind::required;
  std::vector<std::string> units;  ///< the spellings of the unit that a header may state; empty allows any but percent
};

/// For Column::units.
std::vector<std::string> list_microkelvin_squared_spellings();

/// The header is a first row without numbers, or a comment with one field for each column. It may reorder the columns
/// and add others. A comment that describes the columns in any other way must agree with their default order, or the
/// table is refused.
class Table {
 public:
  enum class Header : std::uint8_t {
    needed,
    optional,  ///< without one, the columns stand in the order given
  };

  /// Holds at least one row. Its cells point into `content`, and its columns count as in `columns`.
  Table(fs::path file, std::string_view content, const std::vector<Column>& columns, Header header,
        std::size_t max_rows);

  [[nodiscard]] std::size_t rows() const { return lines_.size(); }
  [[nodiscard]] bool has(std::size_t column) const { return places_[column].has_value(); }
  [[nodiscard]] bool has_unknown_columns() const;

  [[nodiscard]] std::string_view text(std::size_t row, std::size_t column) const;
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;
  [[nodiscard]] double positive(std::size_t row, std::size_t column) const;

  /// The first `columns` columns.
  [[nodiscard]] Eigen::MatrixXd numbers(std::size_t columns) const;

  /// Throws an InputError: "file:line: message".
  [[noreturn]] void fail(std::size_t row, const std::string& message) const;

 private:
  /// Sets `places_` from the comments below `header_line_number`, or to the default order. If a header row at that line
  /// has set it already, checks that those comments agree.
  void map_columns_by_comments(std::string_view content, Header header, int header_line_number);

  fs::path file_;
  std::vector<Column> columns_;
  std::vector<Line> lines_;
  std::vector<std::optional<std::size_t>> places_;
  std::size_t width_ = 0;
  std::vector<std::string_view> cells_;  ///< row after row
};

}  // namespace cosmobelt
