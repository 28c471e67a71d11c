#include "io/setting.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <cstdlib>
#include <set>

#include "io/error.hpp"
#include "io/text.hpp"
#include "io/yaml_document.hpp"

namespace cosmobelt {

class SettingReader {
 public:
  void fill(Setting& setting, const YAML::Node& node, int depth) {
    if (depth > kMaxYamlDepth || ++values_ > kMaxYamlValues) setting.fail(yaml_limits());  // aliases count in full
    if (node.IsScalar()) {
      setting.kind_ = Setting::Kind::scalar;
      setting.text_ = text_of(node, setting, kMaxValueBytes);
      return;
    }
    if (node.IsSequence()) setting.kind_ = Setting::Kind::list;
    if (node.IsMap()) setting.kind_ = Setting::Kind::mapping;
    std::set<std::string> keys;
    for (const auto& item : node) {
      Setting child;
      child.file_ = setting.file_;
      child.route_ = setting.route_;
      child.line_ = (node.IsMap() ? item.first.Mark() : item.Mark()).line + 1;
      if (node.IsMap()) {
        child.key_ = text_of(item.first, child, kMaxKeyBytes);
        if (child.key_.empty() || child.key_.find_first_of("\t\n") != std::string::npos) {
          child.fail("a key needs a name on one line, before its colon; give one");
        }
        child.route_ += (child.route_.empty() ? "" : ".") + child.key_;
        if (child.key_ == "<<") child.fail("YAML's merge keys are not read; write the entries out");
        if (!keys.insert(lower_case(child.key_)).second) child.fail("is given twice; keep one");
      }
      fill(child, node.IsMap() ? item.second : static_cast<const YAML::Node&>(item), depth + 1);
      setting.children_.push_back(std::move(child));
    }
  }

 private:
  static constexpr std::size_t kMaxKeyBytes = 200;
  static constexpr std::size_t kMaxValueBytes = 4096;

  /// Text that can go into a message, a table and JSON as it is.
  static std::string text_of(const YAML::Node& node, const Setting& place, std::size_t max_bytes) {
    const std::string& text = node.Scalar();
    if (text.size() > max_bytes) place.fail(fmt::format("holds text of more than {} bytes; shorten it", max_bytes));
    if (boost::locale::conv::utf_to_utf<char>(text) != text) {
      place.fail("holds text that is not UTF-8; save it as UTF-8");
    }
    if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; })) {
      place.fail("holds a control character; remove it, and write paths with /");
    }
    if (const bool unquoted = node.Tag() == "?"; unquoted && text.contains("\u00A0")) {
      place.fail("holds a no-break space; type a plain one");
    }
    return std::string(trimmed(text));
  }

  int values_ = 0;
};

Setting Setting::load(const fs::path& file) { return parse(read_file(file, 1U << 20U), file); }

Setting Setting::parse(const std::string& text, const fs::path& file) {
  Setting root;
  root.file_ = file;
  root.line_ = 1;
  SettingReader().fill(root, parse_yaml(text, file), 0);
  return root;
}

void Setting::fail(const std::string& message) const {
  throw InputError("{}:{}: {}{}{}", file_.string(), line_, route_, route_.empty() ? "" : ": ", message);
}

const std::vector<Setting>& Setting::entries() const {
  if (kind_ == Kind::scalar || kind_ == Kind::list) {
    fail("expected `key: value` entries here, with a space after each colon");
  }
  return children_;
}

void Setting::allow_only(const std::vector<std::string>& keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::none_of(keys, [&](const auto& key) { return lower_case(key) == lower_case(entry.key_); })) {
      entry.fail("unknown key; " + suggest(entry.key_, keys));
    }
  }
}

const Setting* Setting::find(const std::string& key) const {
  const auto found = std::ranges::find(entries(), lower_case(key), [](const Setting& s) { return lower_case(s.key_); });
  return found == children_.end() ? nullptr : &*found;
}

const Setting& Setting::at(const std::string& key) const {
  const Setting* found = find(key);
  if (found == nullptr) fail(fmt::format("'{}' is missing; add it", key));
  return *found;
}

std::vector<Setting> Setting::items() const {
  if (kind_ == Kind::scalar) return {*this};
  if (kind_ != Kind::list || children_.empty()) fail("expected a list such as [a, b]");
  return children_;
}

const std::string& Setting::text() const {
  if (kind_ != Kind::scalar) fail("expected a single value after the colon");
  return text_;
}

double Setting::number() const {
  std::string digits = text();
  std::erase(digits, '_');  // YAML's 100_000
  const auto value = parse_number(digits);
  if (!value) fail(fmt::format("'{:.40}' is not a finite number; write it like 0.06 or 1e5, without a unit", text_));
  return *value;
}

double Setting::positive() const {
  const double value = number();
  if (value <= 0) fail(fmt::format("must be above zero, not {}", value));
  return value;
}

std::int64_t Setting::integer(std::int64_t lowest, std::int64_t highest) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(lowest) || value > static_cast<double>(highest)) {
    fail(fmt::format("must be a whole number from {} to {}, not {}", lowest, highest, text_));
  }
  return static_cast<std::int64_t>(value);
}

std::vector<double> Setting::numbers() const {
  std::vector<double> values;
  for (const Setting& item : items()) values.push_back(item.number());
  return values;
}

std::size_t Setting::choice(const std::vector<std::string>& choices) const {
  const auto found = find_choice(text(), choices);
  if (!found) fail(unknown_choice(text_, choices));
  return *found;
}

fs::path Setting::path() const {
  if (text().empty()) fail("needs a name or a path; give one");
  const char* home = std::getenv("HOME");
  fs::path path =
      home != nullptr && text().starts_with("~/") ? fs::path(home + text().substr(1)) : file_.parent_path() / text();
  if (std::error_code error; !fs::status_known(fs::status(path, error))) {
    fail(fmt::format("cannot be reached ({}); check the path", error.message()));
  }
  return path;
}

}  // namespace cosmobelt
