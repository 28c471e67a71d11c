#include "data/download.hpp"

#include <archive.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <thread>
#include <utility>

#include "io/error.hpp"
#include "io/files.hpp"
#include "io/interruption.hpp"
#include "io/progress.hpp"

namespace cosmobelt {
namespace {

constexpr std::size_t kMebibyte = 1U << 20U;
constexpr std::size_t kMaxDownloadBytes = 2048 * kMebibyte;

std::string get_environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The CA file that the environment names. Without one, libcurl's own bundle and the system's, to which a site adds the
/// CA of its proxy: conda's libcurl reads neither these variables nor the system's bundle.
std::string read_ca_certificates(CURL* handle) {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}) {
    const std::string file = get_environment_text(variable);
    if (file.empty()) continue;
    try {
      return read_file(file) + "\n";
    } catch (const InputError& error) {
      throw InputError("{}={}", variable, error.what());
    }
  }
  const char* own_bundle = nullptr;
  curl_easy_getinfo(handle, CURLINFO_CAINFO, &own_bundle);
  std::string certificates;
  for (const char* file : {own_bundle, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (file != nullptr && access(file, R_OK) == 0) certificates += read_file(file) + "\n";
  }
  return certificates;
}

/// The body received so far, over all attempts.
class Transfer {
 public:
  explicit Transfer(CURL* handle) : handle_(handle) {}

  /// libcurl's write callback. Returning 0 ends the transfer with CURLE_WRITE_ERROR.
  static std::size_t receive_bytes(char* bytes, std::size_t /*size*/, std::size_t count, void* target) noexcept {
    auto& transfer = *static_cast<Transfer*>(target);
    if (transfer.body.size() + count > kMaxDownloadBytes) return 0;
    try {
      transfer.append_bytes({bytes, count});
    } catch (const std::exception&) {
      return 0;
    }
    return count;
  }

  void discard_body() {
    body.clear();
    progress_.reset();
  }

  std::string body;

 private:
  void append_bytes(std::string_view bytes) {
    constexpr std::size_t kLogStepBytes = 10 * kMebibyte;  // for bodies of unknown length
    const std::size_t before = body.size();
    body.append(bytes);
    curl_off_t length = -1;
    curl_easy_getinfo(handle_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    if (before == 0 && std::cmp_greater_equal(length, kMebibyte)) progress_.emplace("KiB received", length / 1024);
    if (progress_) {
      if (const std::size_t step = body.size() / 1024 - before / 1024; step > 0) progress_->advance(step);
    } else if (body.size() / kLogStepBytes > before / kLogStepBytes) {
      tell(fmt::format("MiB received: {}", body.size() / kMebibyte));
    }
  }

  CURL* handle_;
  std::optional<Progress> progress_;
};

bool is_transient_failure(CURLcode result, long http_status) {
  if (result == CURLE_HTTP_RETURNED_ERROR) return http_status == 408 || http_status == 429 || http_status >= 500;
  constexpr std::array kTransient = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY,
                                     CURLE_COULDNT_CONNECT,      CURLE_OPERATION_TIMEDOUT,
                                     CURLE_PARTIAL_FILE,         CURLE_GOT_NOTHING,
                                     CURLE_SEND_ERROR,           CURLE_RECV_ERROR,
                                     CURLE_SSL_CONNECT_ERROR,    CURLE_HTTP2,
                                     CURLE_HTTP2_STREAM};
  return std::ranges::contains(kTransient, result);
}

std::string_view get_download_remedy(CURLcode result) {
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    return "; set CURL_CA_BUNDLE to your site's CA file, in PEM format";
  }
  if (result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT) {
    return "; run this on a node with internet access, or set https_proxy or COSMOBELT_DATA_MIRROR";
  }
  return "";
}

void sleep_interruptibly(std::chrono::milliseconds delay) {
  const auto deadline = std::chrono::steady_clock::now() + delay;
  while (std::chrono::steady_clock::now() < deadline) {
    check_interruption();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

Downloader::Downloader(RetryPolicy retry_policy)
    : retry_policy_(retry_policy),
      mirror_(get_environment_text("COSMOBELT_DATA_MIRROR")),
      handle_(curl_easy_init(), curl_easy_cleanup) {
  constexpr long kTimeoutSeconds = 60;
  if (!mirror_.empty() && !mirror_.starts_with("http://") && !mirror_.starts_with("https://")) {
    throw InputError("COSMOBELT_DATA_MIRROR: give a URL that starts with http:// or https://, not '{}'", mirror_);
  }
  if (mirror_.ends_with('/')) mirror_.pop_back();
  CURL* handle = handle_.get();
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "cosmobelt");
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, kTimeoutSeconds);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, static_cast<curl_write_callback>(Transfer::receive_bytes));
  const curl_xferinfo_callback is_interrupted = [](void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return interruption().stop_requested() ? 1 : 0;
  };
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_interrupted);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  if (std::string certificates = read_ca_certificates(handle); !certificates.empty()) {
    curl_blob blob{certificates.data(), certificates.size(), CURL_BLOB_COPY};
    curl_easy_setopt(handle, CURLOPT_CAINFO_BLOB, &blob);
    curl_easy_setopt(handle, CURLOPT_PROXY_CAINFO_BLOB, &blob);
  }
  if (const std::string directory = get_environment_text("SSL_CERT_DIR"); !directory.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAPATH, directory.c_str());
    curl_easy_setopt(handle, CURLOPT_PROXY_CAPATH, directory.c_str());
  }
}

std::string Downloader::resolve_url(const std::string& url) const {
  return mirror_.empty() ? url : mirror_ + url.substr(url.find("//") + 1);
}

std::optional<std::string> Downloader::download(const std::string& url) {
  constexpr curl_off_t kMaxRetryAfterSeconds = 120;
  const std::string requested_url = resolve_url(url);
  tell("Downloading " + requested_url);
  CURL* handle = handle_.get();
  Transfer transfer(handle);
  curl_easy_setopt(handle, CURLOPT_URL, requested_url.c_str());
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  std::chrono::milliseconds delay = retry_policy_.first_delay;
  for (int attempt = 1;;) {
    const auto offset = static_cast<curl_off_t>(transfer.body.size());
    curl_easy_setopt(handle, CURLOPT_RESUME_FROM_LARGE, offset);
    const CURLcode result = curl_easy_perform(handle);
    check_interruption();
    long http_status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &http_status);
    if (offset > 0 && (result == CURLE_RANGE_ERROR || http_status == 416)) {  // the server cannot resume
      transfer.discard_body();
      continue;
    }
    if (result == CURLE_OK) return std::move(transfer.body);
    if (http_status == 404) return std::nullopt;
    const std::string reason = result == CURLE_HTTP_RETURNED_ERROR ? fmt::format("HTTP status {}", http_status)
                               : result == CURLE_WRITE_ERROR       ? "the body exceeds 2 GiB or the memory"
                                                                   : curl_easy_strerror(result);
    if (!is_transient_failure(result, http_status) || attempt >= retry_policy_.attempt_count) {
      throw std::runtime_error(fmt::format("{}: {} (attempt {}); nothing was written{}", requested_url, reason, attempt,
                                           get_download_remedy(result)));
    }
    curl_off_t retry_after = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    delay =
        std::max<std::chrono::milliseconds>(delay, std::chrono::seconds(std::min(retry_after, kMaxRetryAfterSeconds)));
    tell(fmt::format("{}; attempt {} of {} in {:g} s", reason, ++attempt, retry_policy_.attempt_count,
                     std::chrono::duration<double>(delay).count()));
    sleep_interruptibly(delay);
    delay *= 2;
  }
}

std::string encode_url_path(const std::string& path) {
  std::string encoded;
  for (const char character : path) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_unreserved = std::isalnum(byte) != 0 || std::string_view("/-._~").contains(character);
    encoded += is_unreserved ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

void for_each_archived_file(const std::string& archive, const std::function<void(std::string)>& visit) {
  const std::unique_ptr<::archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  if (archive_read_open_memory(reader.get(), archive.data(), archive.size()) != ARCHIVE_OK) return;
  std::array<char, 1U << 16U> buffer{};
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return;  // the end, or damage that the checksums will show
    std::string content;
    for (la_ssize_t count = 0; content.size() <= kMaxDataFileBytes &&
                               (count = archive_read_data(reader.get(), buffer.data(), buffer.size())) > 0;) {
      content.append(buffer.data(), count);
    }
    if (content.size() <= kMaxDataFileBytes) visit(std::move(content));
  }
}

}  // namespace cosmobelt
