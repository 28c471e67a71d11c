// A reader may refuse its input with an InputError. Any other exception, and any broken promise, is a finding.
#pragma once

#include <unistd.h>

#include <fstream>
#include <ranges>

#include "io/error.hpp"
#include "io/files.hpp"

namespace cosmobelt::fuzzing {

inline void promise(bool holds) {
  if (!holds) std::abort();
}

template <class Read>
void attempt(const Read& read) {
  try {
    read();
  } catch (const InputError& error) {
    promise(*error.what() != '\0');
  }
}

/// A file of this process, in the temporary folder.
inline fs::path scratch_file(std::string_view content) {
  const fs::path file = fs::temp_directory_path() / fmt::format("input-{}", getpid());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

/// A folder of this process that holds the input's files and no others. Form feeds part them, and the first line of
/// each is its name.
inline fs::path scratch_folder(std::string_view input) {
  const fs::path folder = fs::temp_directory_path() / fmt::format("folder-{}", getpid());
  fs::remove_all(folder);
  fs::create_directories(folder);
  for (const auto part : std::views::split(input, '\f')) {
    const std::string_view text(part.begin(), part.end());
    const std::string_view name = text.substr(0, text.find('\n'));
    if (name.size() == text.size() || name.starts_with('/') || name.contains("..")) continue;
    std::error_code ignored;
    fs::create_directories((folder / name).parent_path(), ignored);
    std::ofstream(folder / name, std::ios::binary) << text.substr(name.size() + 1);
  }
  return folder;
}

}  // namespace cosmobelt::fuzzing
