#include "io/table_header.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "io/text.hpp"

namespace cosmobelt {
namespace {

constexpr std::string_view kFieldSeparators = " \t,;|\"'#:";

bool is_unsigned_integer(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_function_word(const std::string& word) {
  static const std::set<std::string> words = {"a",  "an", "and", "are", "as", "at",  "by", "for", "from",
                                              "in", "is", "of",  "on",  "or", "the", "to", "with"};
  return words.contains(word) || word.contains('=');
}

/// The length of the word that starts `text`. Separators within brackets do not end it.
std::size_t measure_word(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && kFieldSeparators.contains(text[i])) return i;
    if (text[i] == '(' || text[i] == '[') ++depth;
    if ((text[i] == ')' || text[i] == ']') && depth > 0) --depth;
  }
  return text.size();
}

/// Text that is copied from a web page or a PDF may have no-break, thin or other Unicode spaces.
std::string replace_unicode_spaces(std::string text) {
  for (const char* space : {"\u00A0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200B", "\u202F", "\u3000"}) {
    boost::algorithm::replace_all(text, space, " ");
  }
  return text;
}

/// `start` has the line's number and flags. Unless `is_nested`, the text in brackets is parsed as a segment too.
void parse_segments(std::string_view text, const CommentSegment& start, bool is_nested,
                    std::vector<CommentSegment>& segments) {
  CommentSegment segment = start;
  bool accepts_unit = false;
  const auto end_segment = [&] {
    const CommentSegment next{.line_number = start.line_number, .declares_columns = segment.declares_columns};
    if (!segment.fields.empty()) segments.push_back(segment);
    segment = next;
    accepts_unit = false;
  };
  while (!text.empty()) {
    const std::string_view word = text.substr(0, measure_word(text));
    if (word.empty()) {
      // A further # starts a remark on the comment, unless it numbers a column, as in `#2`.
      if (text[0] == ':' || (text[0] == '#' && !is_unsigned_integer(text.substr(1, 1)))) end_segment();
      if (std::string_view(",;|").contains(text[0])) ++segment.delimiter_count;
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(word.size());
    const std::string lower = lower_case(word);
    const HeaderField field = parse_header_field(word);
    const bool is_bracketed = field.name.empty();
    const bool is_enumerator =
        (is_unsigned_integer(word) && text.starts_with(':')) || (is_bracketed && is_unsigned_integer(field.unit)) ||
        ((word.ends_with('.') || word.ends_with(')')) && is_unsigned_integer(word.substr(0, word.size() - 1)));
    if (is_enumerator || lower == "column" || lower == "columns" || lower == "col" || lower == "cols") {
      if (is_enumerator && text.starts_with(':')) text.remove_prefix(1);
      segment.declares_columns = true;
      accepts_unit = false;
      continue;
    }
    if (!is_nested && field.unit.find_first_of(" ,") != std::string::npos) {
      parse_segments(field.unit, start, true, segments);
    }
    if (is_bracketed && accepts_unit) {
      segment.fields.back().unit = field.unit;
    } else {
      segment.fields.push_back(is_bracketed ? HeaderField{field.unit, ""} : field);
    }
    accepts_unit = !is_bracketed && field.unit.empty();
    segment.is_prose = segment.is_prose || (!is_bracketed && is_function_word(lower));
    segment.has_numbers = segment.has_numbers || parse_number(word).has_value();
  }
  end_segment();
}

}  // namespace

bool CommentSegment::is_identifier_list(std::size_t column_count) const {
  const auto symbol_count = std::ranges::count_if(
      fields, [](const HeaderField& field) { return field.name.find_first_of("_^") != std::string::npos; });
  return column_count > 1 && fields.size() == column_count && !is_prose && !has_numbers &&
         (declares_columns || delimiter_count + 1 >= column_count || 2 * symbol_count >= std::ssize(fields));
}

std::vector<CommentSegment> parse_comments(std::string_view content) {
  std::vector<CommentSegment> segments;
  if (!content.contains('#')) return segments;
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  for (int line_number = 1; !content.empty(); ++line_number) {
    const std::string_view line = content.substr(0, content.find_first_of("\r\n"));
    content.remove_prefix(line.size());
    content.remove_prefix(content.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, content.size()));
    const std::size_t first = line.find_first_not_of(",; \t\"");
    if (first != std::string_view::npos && line[first] == '#') {
      parse_segments(replace_unicode_spaces(std::string(line.substr(first))), {.line_number = line_number}, false,
                     segments);
    }
  }
  return segments;
}

HeaderField parse_header_field(std::string_view text) {
  const std::size_t open = text.find_first_of("([");
  if (open == std::string_view::npos || !(text.ends_with(')') || text.ends_with(']'))) return {std::string(text), ""};
  return {std::string(trimmed(text.substr(0, open))), std::string(text.substr(open + 1, text.size() - open - 2))};
}

std::string normalize_header_name(std::string_view name) {
  std::string normalized = lower_case(name);
  std::erase_if(normalized, [](char c) { return std::string_view(" _^{}\\$").contains(c); });
  return normalized;
}

}  // namespace cosmobelt
