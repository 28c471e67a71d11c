#include "likelihood/term_context.hpp"

#include "io/sha256.hpp"
#include "io/text.hpp"

namespace cosmobelt {

std::string retraining(const Setting& place, const std::string& options) {
  return fmt::format("run `cosmobelt train {}{} --output my_emulator`, and name that folder as the emulator",
                     shell_word(place.file().string()), options);
}

bool read_flag(const Setting& entry, const std::string& key, bool fallback) {
  const Setting* option = entry.find(key);
  return option == nullptr ? fallback : option->choice({"false", "true", "no", "yes"}) % 2 == 1;
}

std::string TermContext::read(const Setting& place, const fs::path& file) {
  if (std::error_code error; fs::status(file, error).type() == fs::file_type::not_found) {
    place.fail(fmt::format("{} is missing; put the file there, or correct the path or --data", file.string()));
  }
  std::string content = read_file(file);
  hashes[fs::absolute(file).lexically_normal()] = sha256(content);
  return content;
}

Eigen::MatrixXd TermContext::table(const Setting& place, const fs::path& file, Eigen::Index rows,
                                   Eigen::Index columns) {
  Eigen::MatrixXd values = parse_table(file, read(place, file));
  if (values.rows() < rows || values.cols() < columns) {
    throw InputError(
        "{}: has {} rows of {} numbers where {} of {} are needed; the file is cut off or wrong, so restore it",
        file.string(), values.rows(), values.cols(), rows, columns);
  }
  return values;
}

void TermContext::require_multipoles(const Setting& place, int highest) const {
  if (highest <= l_max) return;
  if (l_max == 0) place.fail("needs spectra, which `background` lacks; use the emulator `base` or `mnu`");
  constexpr int kSurveyEnds = 5000;
  place.fail(fmt::format("needs spectra to l = {}, but the emulator stops at {}; cut the data, {}or {}", highest, l_max,
                         highest <= kSurveyEnds ? "use the emulator `survey`, " : "",
                         retraining(place, fmt::format(" --l-max {}", highest))));
}

fs::path TermContext::folder(const Setting& entry, const std::string& name) const {
  const Setting* path = entry.find("path");
  if (path == nullptr && data_folder.empty()) {
    entry.fail(fmt::format("needs data files; give --data DIR or set COSMOBELT_DATA, where DIR holds {}/", name));
  }
  return fs::absolute(path != nullptr ? path->path() : data_folder / name).lexically_normal();
}

}  // namespace cosmobelt
