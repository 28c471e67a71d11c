#include "io/yaml_document.hpp"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <sstream>

#include "io/error.hpp"

namespace cosmobelt {
namespace {

/// A first reading that builds nothing. yaml-cpp would take a stray comma for an endless run of empty documents.
class Survey : public YAML::EventHandler {
 public:
  explicit Survey(const fs::path& file) : file_(file) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray comma or sign");
    has_content_ = false;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& /*value*/) override {
    add_content(mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    add_content(mark);
    ++depth_;
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { --depth_; }
  void OnMapEnd() override { --depth_; }

 private:
  void count(const YAML::Mark& mark) {
    if (depth_ > kMaxYamlDepth || ++nodes_ > 2 * kMaxYamlValues) fail(mark, yaml_limits());  // keys count here too
  }

  void add_content(const YAML::Mark& mark) {
    count(mark);
    if (!std::exchange(has_content_, true) && ++documents_ > 1) {
      fail(mark, "a second YAML document starts here; remove the ---, or the text after the first one's end");
    }
  }

  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& message) const {
    throw InputError("{}:{}: {}", file_.string(), mark.line + 1, message);
  }

  const fs::path& file_;
  int start_ = -1;
  int depth_ = 0;
  int nodes_ = 0;
  int documents_ = 0;
  bool has_content_ = false;
};

}  // namespace

std::string yaml_limits() {
  return fmt::format("the file nests deeper than {} levels or holds more than {} values; simplify it", kMaxYamlDepth,
                     kMaxYamlValues);
}

YAML::Node parse_yaml(std::string text, const fs::path& file) {
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (Survey survey(file); parser.HandleNextDocument(survey);) {
    }
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull()) return document;
    }
    return {};
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: is not valid YAML ({:?}); check the brackets, and indent with plain spaces", file.string(),
                     error.mark.line + 1, error.msg);
  }
}

}  // namespace cosmobelt
