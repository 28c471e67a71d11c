// Whole-file reads, and writes that a kill or a full disk cannot leave half done.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace cosmobelt {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxDataFileBytes = 512U << 20U;

std::string read_file(const fs::path& path, std::uintmax_t max_bytes = kMaxDataFileBytes);

/// Lets `write` fill a temporary file beside `path`, then syncs it and renames it into place.
void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write);

void write_file(const fs::path& path, std::string_view content);

/// Clears away the temporary files that a killed run left in a locked folder.
void remove_unfinished_files(const fs::path& folder);

/// Creates a folder and keeps other cosmobelt processes out of it for as long as it lives.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

/// The folder that holds this program's bin/ and share/.
fs::path install_prefix();

}  // namespace cosmobelt
