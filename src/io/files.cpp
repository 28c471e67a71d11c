#include "io/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <system_error>

#include "io/error.hpp"

namespace cosmobelt {
namespace {

constexpr std::string_view kUnfinished = ".cosmobelt-unfinished";
constexpr const char* kLockFile = ".cosmobelt-lock";

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

enum class LockResult : std::uint8_t { acquired, busy, unsupported };

/// Tries fcntl first, because GPFS keeps flock local to a node. Both locks end with the process.
LockResult try_lock_file(int descriptor) {
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  if (fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0) return LockResult::acquired;
  if (errno == EAGAIN || errno == EACCES) return LockResult::busy;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return LockResult::acquired;
  return errno == EWOULDBLOCK ? LockResult::busy : LockResult::unsupported;
}

bool is_same_file(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::string read_file(const fs::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) throw InputError("{}: cannot be read ({}); check the path", path.string(), error.message());
  if (size > max_bytes) {
    throw InputError("{}: {} bytes is above the limit of {} MiB for this kind of file; check the path", path.string(),
                     size, max_bytes >> 20U);
  }
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size))) {
    throw InputError("{}: cannot be read ({}); check its permissions", path.string(), std::strerror(errno));
  }
  return content;
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  // A random suffix, because thread ids repeat across the nodes that share a file system.
  const fs::path temporary = fmt::format("{}.{}{}", path.string(), std::random_device()(), kUnfinished);
  try {
    write(temporary);
    const int descriptor = open(temporary.c_str(), O_RDONLY | O_CLOEXEC);
    const bool synced = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0) close(descriptor);
    if (!synced) fail_to_write(path);
    fs::rename(temporary, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  replace_file(path, [&](const fs::path& temporary) {
    std::ofstream stream(temporary, std::ios::binary);
    stream.write(content.data(), static_cast<std::streamsize>(content.size()));
    stream.close();
    if (!stream) fail_to_write(path);
  });
}

void remove_unfinished_files(const fs::path& folder) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == kUnfinished) fs::remove(entry.path());
  }
}

// NFS passes a lock to its server only for a regular file that is open for writing.
FolderLock::FolderLock(const fs::path& folder) {
  constexpr int kAttemptCount = 10;
  const fs::path file = folder / kLockFile;
  for (int attempt = 0; attempt < kAttemptCount; ++attempt) {
    std::error_code error;
    fs::create_directories(folder, error);
    descriptor_ = open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      throw InputError("{}: cannot be used as a folder for results ({}); choose another with --output", folder.string(),
                       error ? error.message() : fmt::format("{}: {}", kLockFile, std::strerror(errno)));
    }
    const LockResult result = try_lock_file(descriptor_);
    if (result == LockResult::unsupported) {
      fmt::print(stderr, "warning: {}: the file system has no locks ({}); start no other run in this directory\n",
                 folder.string(), std::strerror(errno));
      return;
    }
    // The previous holder unlinks the file before it unlocks, and a lock on an unlinked file excludes nobody.
    if (result == LockResult::acquired && is_same_file(descriptor_, file)) return;
    close(descriptor_);
    if (result == LockResult::busy) break;
  }
  throw InputError("{}: another run is writing here; wait for it, or choose another folder with --output",
                   folder.string());
}

FolderLock::~FolderLock() {
  // The descriptor gives the file's present path, even after a rename or a change of the working directory.
  std::error_code ignored;
  const fs::path file = fs::read_symlink(fs::path("/proc/self/fd") / std::to_string(descriptor_), ignored);
  if (is_same_file(descriptor_, file)) fs::remove(file, ignored);
  close(descriptor_);
}

fs::path install_prefix() {
  static const fs::path prefix = [] {
    Dl_info symbol{};
    link_map* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&install_prefix), &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    const bool is_program = module == nullptr || *module->l_name == '\0';
    const fs::path file = fs::canonical(is_program ? "/proc/self/exe" : module->l_name);
    for (fs::path folder = file; folder.has_relative_path();) {
      folder = folder.parent_path();
      if (fs::is_directory(folder / "share/cosmobelt")) return folder;
    }
    throw std::runtime_error(file.string() + ": no folder above it holds share/cosmobelt; install cosmobelt again");
  }();
  return prefix;
}

}  // namespace cosmobelt
