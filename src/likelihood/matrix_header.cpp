#include "likelihood/matrix_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "io/error.hpp"
#include "io/table_header.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

/// Whether the names are one prefix with consecutive indices, as in "band_1 band_2 band_3".
bool is_numbered_in_sequence(const std::vector<std::string>& names) {
  const std::string prefix = names[0].substr(0, names[0].find_last_not_of("0123456789") + 1);
  const auto first = parse_number(names[0].substr(prefix.size()));
  for (std::size_t i = 0; first && i < names.size(); ++i) {
    if (!names[i].starts_with(prefix) ||
        parse_number(names[i].substr(prefix.size())) != *first + static_cast<double>(i)) {
      return false;
    }
  }
  return first.has_value();
}

}  // namespace

std::vector<Eigen::Index> match_matrix_header(const fs::path& file, std::string_view content, const RowLabels& rows,
                                              const std::vector<std::string>& leading_names) {
  const std::size_t leading_count = leading_names.empty() ? 0 : 1;
  const std::size_t column_count = leading_count + rows.labels.size();
  std::vector<Eigen::Index> order(rows.labels.size());
  std::ranges::iota(order, 0);
  std::optional<std::vector<std::string>> first_header;
  for (const CommentSegment& comment : parse_comments(content)) {
    std::vector<std::string> names;
    std::size_t label_count = 0;
    for (const HeaderField& field : comment.fields) {
      const auto label = rows.find_label(field.name);
      if (label) ++label_count;
      names.push_back(label.value_or(field.name));
    }
    const bool has_leading = find_choice(names[0], leading_names).has_value();
    const bool has_all_columns = names.size() == column_count && !comment.is_prose;
    const bool is_header = (has_all_columns && (has_leading || 2 * label_count >= names.size())) ||
                           comment.is_identifier_list(column_count);
    if (has_leading) names.erase(names.begin());
    if (!is_header) {
      // A sentence that lists one label for each row, such as "covariance of n_s and tau", gives their order too.
      std::erase_if(names, [&](const std::string& name) { return !rows.find_label(name); });
      if (names.size() < 2 || !std::ranges::is_permutation(names, rows.labels)) continue;
    }
    const bool is_complete = names.size() == rows.labels.size();
    const bool is_in_sequence =
        is_complete && (names == rows.labels || (label_count == 0 && is_numbered_in_sequence(names)));
    if (is_in_sequence) names = rows.labels;
    const bool is_permutation = is_header && is_complete && std::ranges::is_permutation(names, rows.labels) &&
                                std::set(names.begin(), names.end()).size() == names.size();
    if ((!is_in_sequence && !is_permutation) || (first_header && *first_header != names)) {
      throw InputError(
          "{}:{}: the header names the columns '{:.80}', but the rows of {} are '{:.80}'; give each column the label "
          "of "
          "its row, in one header, or remove the header if the orders agree",
          file.string(), comment.line_number, fmt::format("{}", fmt::join(names, " ")), rows.file.string(),
          fmt::format("{}", fmt::join(rows.labels, " ")));
    }
    for (std::size_t row = 0; !is_in_sequence && row < order.size(); ++row) {
      order[row] = std::ranges::find(names, rows.labels[row]) - names.begin();
    }
    first_header = names;
  }
  return order;
}

void check_header_order(const fs::path& file, std::string_view content, const std::vector<std::string>& expected_names,
                        const std::string& key) {
  const std::set<std::string> known_names(expected_names.begin(), expected_names.end());
  for (const CommentSegment& comment : parse_comments(content)) {
    std::vector<std::string> names;
    for (const HeaderField& field : comment.fields) {
      if (known_names.contains(field.name)) names.push_back(field.name);
    }
    if (names.size() == expected_names.size() && names != expected_names) {
      throw InputError("{}:{}: the header lists the columns in another order than {}; reorder them", file.string(),
                       comment.line_number, key);
    }
  }
}

}  // namespace cosmobelt
