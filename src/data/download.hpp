// libcurl and libarchive, in memory.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace cosmobelt {

struct RetryPolicy {
  int attempt_count = 5;
  std::chrono::milliseconds first_delay{1000};  ///< doubles after each attempt
};

/// HTTP downloads that reuse their connections. Reads COSMOBELT_DATA_MIRROR and the variables that name CA files.
class Downloader {
 public:
  explicit Downloader(RetryPolicy retry_policy = {});

  /// The URL that is requested for `url`: MIRROR/HOST/PATH if a mirror is set.
  [[nodiscard]] std::string resolve_url(const std::string& url) const;

  /// The body, of at most 2 GiB, or nothing for HTTP 404. Retries transient failures from the last byte received.
  std::optional<std::string> download(const std::string& url);

 private:
  RetryPolicy retry_policy_;
  std::string mirror_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

/// Percent-encodes each component of a relative path.
std::string encode_url_path(const std::string& path);

/// Gives the content of each regular file in a zip or tar archive, but for those too large to be data files.
void for_each_archived_file(const std::string& archive, const std::function<void(std::string)>& visit);

}  // namespace cosmobelt
