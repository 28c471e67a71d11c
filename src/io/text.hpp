// Numbers, names and tables as people write them.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

/// A finite number; Fortran's 1.0D-3 is accepted.
std::optional<double> parse_number(std::string_view text);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

/// "did you mean 'x'?" for a near miss, and otherwise the list of choices.
std::string suggest(std::string_view given, const std::vector<std::string>& choices);

/// Which of `choices` the text is, in any letter case; and the complaint if it is none.
std::optional<std::size_t> find_choice(std::string_view text, const std::vector<std::string>& choices);
std::string unknown_choice(std::string_view text, const std::vector<std::string>& choices);

struct Line {
  int number;
  std::string_view text;
};

/// The lines that hold something other than a `#` comment, trimmed. They point into `content`.
std::vector<Line> content_lines(const fs::path& path, std::string_view content);

/// Splits at spaces, tabs, commas and semicolons, and strips quotes. An empty cell is an error.
std::vector<std::string_view> split_cells(const fs::path& path, const Line& line);

double cell_number(const fs::path& path, const Line& line, std::string_view cell);

/// A rectangular table of numbers.
Eigen::MatrixXd parse_table(const fs::path& path, std::string_view content);

}  // namespace cosmobelt
