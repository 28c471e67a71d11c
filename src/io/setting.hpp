// A value in a YAML file that knows where it stands, so that every complaint names its place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

class Setting {
 public:
  static Setting load(const fs::path& file);

  /// `file` names the text in messages and anchors its relative paths.
  static Setting parse(const std::string& text, const fs::path& file);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const fs::path& file() const { return file_; }
  [[nodiscard]] bool is_empty() const { return !is_scalar() && children_.empty(); }
  [[nodiscard]] bool is_scalar() const { return kind_ == Kind::scalar; }

  /// Throws an InputError: "file:line: a.b.c: message".
  [[noreturn]] void fail(const std::string& message) const;

  /// The entries of a mapping, in the file's order.
  [[nodiscard]] const std::vector<Setting>& entries() const;

  /// Refuses any other key. Keys match in any letter case.
  void allow_only(const std::vector<std::string>& keys) const;
  [[nodiscard]] const Setting* find(const std::string& key) const;
  [[nodiscard]] const Setting& at(const std::string& key) const;

  /// The items of a list; a lone value counts as a list of one.
  [[nodiscard]] std::vector<Setting> items() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] std::int64_t integer(std::int64_t lowest, std::int64_t highest) const;
  [[nodiscard]] std::vector<double> numbers() const;

  /// Which of `choices` the text is, in any letter case.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;

  /// Relative paths start at the YAML file's folder.
  [[nodiscard]] fs::path path() const;

 private:
  enum class Kind : std::uint8_t { empty, scalar, list, mapping };
  friend class SettingReader;

  Kind kind_ = Kind::empty;
  std::string key_;
  std::string route_;
  std::string text_;
  fs::path file_;
  int line_ = 0;
  std::vector<Setting> children_;
};

}  // namespace cosmobelt
