// From a stored document to the object that it holds.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

/// Refuses the file that `load_document` is reading unless its parts fit together.
inline void require_consistent(bool holds) {
  if (!holds) throw std::range_error("the stored parts do not fit together");
}

inline int stored_integer(const Json& stored, int lowest, int highest) {
  require_consistent(stored.is_number_integer() && stored >= lowest && stored <= highest);
  return stored;
}

[[noreturn]] void fail_damaged(const fs::path& path, const Format& format);

/// `build` makes the object from the document's body. A missing or ill-fitting part is reported as damage.
template <class Build>
auto load_document(const fs::path& path, const Format& format, const Build& build) {
  try {
    return build(read_document(path, format));
  } catch (const Json::exception&) {
    fail_damaged(path, format);
  } catch (const std::range_error&) {
    fail_damaged(path, format);
  }
}

}  // namespace cosmobelt
