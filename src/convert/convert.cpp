#include "convert/convert.hpp"

#include <algorithm>

#include "convert/draft.hpp"
#include "convert/new_files.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

std::string study_text(const Draft& draft) {
  YAML::Node study;
  study["theory"]["emulator"] = draft.emulator;
  if (draft.likelihood.size() > 0) study["likelihood"] = draft.likelihood;
  if (draft.params.size() > 0) study["params"] = draft.params;
  std::string text = draft.notes.empty() ? "" : "# Not carried over as it was:\n";
  for (const std::string& note : draft.notes) text += fmt::format("# - {}\n", note);
  if (!draft.unconverted.empty()) {
    YAML::Node block;
    block["unconverted"] = draft.unconverted;
    text += "# The study is refused until you have resolved these differences from the input, and removed the block.\n";
    text += YAML::Dump(block) + "\n";
  }
  return text + YAML::Dump(study) + "\n# For `profile` or `neyman`, name a parameter:\n# interest: {H0: }\n";
}

}  // namespace

Conversion convert_to_study(const std::vector<fs::path>& files, fs::path output) {
  std::map<std::string, fs::path> by_kind;
  for (const fs::path& file : files) {
    const std::string ending = lower_case(file.extension().string());
    by_kind[ending == ".bestfit" || ending == ".covmat" ? ending : "cobaya"] = file;
  }
  const bool is_cobayas = by_kind.contains("cobaya");
  if (by_kind.size() != files.size() || (is_cobayas ? files.size() > 1 : !by_kind.contains(".bestfit"))) {
    throw InputError("convert: give Cobaya's YAML file, a .bestfit file, or a .bestfit file and its .covmat");
  }
  if (output.empty()) output = files.front().stem().string() + "_study.yaml";
  Draft draft = is_cobayas ? draft_from_cobaya(files.front())
                           : draft_from_montepython(by_kind[".bestfit"], by_kind[".covmat"], output);
  for (auto* messages : {&draft.notes, &draft.unconverted}) {
    for (std::string& message : *messages) {  // they quote the user's text, which must stay on its line
      std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
    }
  }
  draft.files[output] = study_text(draft);
  write_new_files(draft.files);
  for (const std::string& reason : draft.unconverted) {
    draft.notes.push_back(reason + ". The study is refused until you resolve this, and remove it from `unconverted`");
  }
  return {output, draft.notes};
}

std::string format_conversion(const Conversion& conversion) {
  std::string text = conversion.notes.empty() ? "" : "Not carried over as it was:\n";
  for (const std::string& note : conversion.notes) text += fmt::format("  {}\n", note);
  return text + fmt::format("Study: {}\n", conversion.study.string());
}

}  // namespace cosmobelt
