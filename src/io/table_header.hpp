// Splits the comments of a text table into fields, so that a reader can tell whether one names the columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cosmobelt {

struct HeaderField {
  std::string name;
  std::string unit;  ///< the bracketed text after the name; empty if there is none
};

/// A whole-line comment, or the part of one that colons or brackets delimit.
struct CommentSegment {
  int line_number = 0;
  std::vector<HeaderField> fields;  ///< without enumerators such as "2:" and "(2)", and without the word "column"
  std::size_t delimiter_count = 0;  ///< commas, semicolons and vertical bars
  bool declares_columns = false;    ///< its line has an enumerator or the word "column"
  bool is_prose = false;            ///< it has an article, a preposition, a conjunction or an equals sign
  bool has_numbers = false;

  /// Whether it has the form of a header of `column_count` identifiers, such as "Nl_93 Nl_145".
  [[nodiscard]] bool is_identifier_list(std::size_t column_count) const;
};

std::vector<CommentSegment> parse_comments(std::string_view content);

/// Splits "TT [uK^2]" into its name and its unit.
HeaderField parse_header_field(std::string_view text);

/// Lower case, without spaces and TeX punctuation, so that "N_\ell^{TT}" equals "N_ell_TT".
std::string normalize_header_name(std::string_view name);

}  // namespace cosmobelt
