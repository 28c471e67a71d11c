// Reads stored summaries.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

/// The `format` of the summaries that this version writes, and the highest that it reads.
constexpr int kSummaryFormatVersion = 1;

/// Refuses a damaged file, or one of a newer format.
Json read_summary_file(const fs::path& file);

}  // namespace cosmobelt
