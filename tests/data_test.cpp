// Fetching from a server on this machine, and the shipped checksums against the public files.
#include <archive.h>
#include <archive_entry.h>
#include <netinet/in.h>
#include <unistd.h>

#include <thread>

#include "data/data_sets.hpp"
#include "io/sha256.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string pack(const std::map<std::string, std::string>& files, bool zip) {
  std::string bytes(1U << 16U, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  zip ? archive_write_set_format_zip(writer)
      : archive_write_set_format_ustar(writer) + archive_write_add_filter_gzip(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

/// An HTTP response whose connection closes `withheld_bytes` before the end of `body`.
std::string make_http_response(const std::string& status, const std::string& body = "",
                               std::size_t withheld_bytes = 0) {
  return fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status, body.size(),
                     body.substr(0, body.size() - withheld_bytes));
}

class Fetch : public Sandbox {
 protected:
  /// Fetches from a loopback server that gives these responses in turn, and then repeats the last.
  void fetch_responses(const std::vector<std::string>& responses, bool has_single_files = false) {
    setenv("no_proxy", "127.0.0.1", 1);
    unsetenv("COSMOBELT_DATA_MIRROR");
    requests.clear();
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    ASSERT_TRUE(bind(listener, generic, length) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, generic, &length) == 0);
    const std::jthread server([&](const std::stop_token& token) {
      const std::stop_callback unblock(token, [&] { shutdown(listener, SHUT_RDWR); });
      for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0; close(client)) {
        std::array<char, 4096> request{};
        if (recv(client, request.data(), request.size() - 1, 0) <= 0) continue;
        const std::string& response = responses[std::min(requests.size(), responses.size() - 1)];
        requests.emplace_back(request.data());
        send(client, response.data(), response.size(), MSG_NOSIGNAL);
      }
    });
    set.url = fmt::format("http://127.0.0.1:{}/archive", ntohs(address.sin_port));
    if (has_single_files) set.files_url = fmt::format("http://127.0.0.1:{}/files/", ntohs(address.sin_port));
    fetch(set, folder, {.attempt_count = 3, .first_delay = std::chrono::milliseconds(1)});
  }

  void fetch_from(const std::string& body, std::size_t withheld_bytes = 0) {
    fetch_responses({make_http_response("200 OK", body, withheld_bytes)});
  }

  std::vector<std::string> requests;
  DataSet set{"toy", "", "toy_set", {{"a.txt", sha256("1 2\n")}, {"windows/b.txt", sha256("3 4\n")}}};
  const std::map<std::string, std::string> release = {
      {"repo-1/a.txt", "1 2\n"}, {"repo-1/w/b.txt", "3 4\n"}, {"repo-1/README", "text"}};
};

TEST_F(Fetch, UnpacksTheWantedFilesFromZipAndTar) {
  for (const bool zip : {true, false}) {
    fs::remove_all(folder / "toy_set");
    fetch_from(pack(release, zip));
    EXPECT_EQ(read_file(folder / "toy_set/windows/b.txt"), "3 4\n");
    EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder / "toy_set"), {}), 3);
  }
}

TEST_F(Fetch, WritesNothingFromACutOffOrWrongDownload) {
  EXPECT_THAT([&] { fetch_from(pack(release, true), 20); },
              ThrowsMessage<std::runtime_error>(HasSubstr("nothing was written")));
  EXPECT_THAT([&] { fetch_from(pack({{"a.txt", "1 2\n"}, {"b.txt", "3 5\n"}}, false)); },
              ThrowsMessage<std::runtime_error>(HasSubstr("b.txt with the expected checksum")));
  EXPECT_THAT([&] { fetch_from("<html>Sign in</html>"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("nothing was written")));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Fetch, NeverReplacesAChangedFile) {
  write("toy_set/a.txt", "my edit");
  EXPECT_THAT(refusal([&] { fetch_from(pack(release, true)); }), HasSubstr("a.txt: differs from the release"));
  EXPECT_EQ(read_file(folder / "toy_set/a.txt"), "my edit");
}

TEST_F(Fetch, RetriesTransientFailuresOnly) {
  const std::string unavailable = make_http_response("503 Service Unavailable");
  EXPECT_THAT([&] { fetch_responses({unavailable}); }, ThrowsMessage<std::runtime_error>(HasSubstr("HTTP status 503")));
  EXPECT_EQ(requests.size(), 3U);
  EXPECT_THAT([&] { fetch_responses({make_http_response("403 Forbidden")}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("HTTP status 403")));
  EXPECT_EQ(requests.size(), 1U);
  fetch_responses({unavailable, "", make_http_response("200 OK", pack(release, true))});
  EXPECT_EQ(read_file(folder / "toy_set/a.txt"), "1 2\n");
}

TEST_F(Fetch, ResumesATruncatedDownloadOrStartsAgainIfTheServerCannot) {
  const std::string body = pack(release, false);
  const std::size_t offset = body.size() - 50;
  const std::string partial_status =
      fmt::format("206 Partial Content\r\nContent-Range: bytes {}-{}/{}", offset, body.size() - 1, body.size());
  fetch_responses({make_http_response("200 OK", body, 50), make_http_response(partial_status, body.substr(offset))});
  EXPECT_THAT(requests, ::testing::ElementsAre(::testing::_, HasSubstr(fmt::format("Range: bytes={}-", offset))));
  EXPECT_EQ(read_file(folder / "toy_set/windows/b.txt"), "3 4\n");

  fs::remove_all(folder / "toy_set");
  fetch_responses({make_http_response("200 OK", body, 50), make_http_response("200 OK", body)});
  EXPECT_EQ(requests.size(), 3U);
  EXPECT_EQ(read_file(folder / "toy_set/windows/b.txt"), "3 4\n");
}

TEST_F(Fetch, GetsSingleFilesAndFallsBackOnTheArchive) {
  set.hashes = {{"a.txt", sha256("1 2\n")}, {"windows/b+c.txt", sha256("3 4\n")}};
  write("toy_set/a.txt", "1 2\n");
  fetch_responses({make_http_response("200 OK", "3 4\n")}, true);
  EXPECT_THAT(requests, ::testing::ElementsAre(HasSubstr("GET /files/windows/b%2Bc.txt ")));
  for (const std::string& failure : {make_http_response("404 Not Found"), make_http_response("200 OK", "3 5\n")}) {
    EXPECT_TRUE(fs::remove(folder / "toy_set/windows/b+c.txt"));
    fetch_responses({failure, make_http_response("200 OK", pack(release, false))}, true);
    EXPECT_THAT(requests.back(), HasSubstr("GET /archive "));
    EXPECT_EQ(read_file(folder / "toy_set/windows/b+c.txt"), "3 4\n");
  }
}

using Verify = WithData;

TEST_F(Verify, PassesThePublicFilesAndNamesADamagedOne) {
  const Outcome intact = cli({"data", "verify", "--data", data_folder()});
  EXPECT_EQ(intact.status, 0) << intact.err;
  EXPECT_THAT(intact.out, ::testing::Not(HasSubstr("absent")));
  fs::create_directories(folder / "partial/planck_2018_lowT_native");
  fs::copy(data_folder() / "planck_2018_lowT_native/mu.txt", folder / "partial/planck_2018_lowT_native");
  EXPECT_THAT(cli({"data", "verify", "--data", "partial"}).err, HasSubstr("cl2x_1.txt: is missing"));
  write("data/planck_2018_lowE_native/prob_table.txt", "cut off");
  const Outcome damaged = cli({"data", "verify", "--data", "data"});
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.err, HasSubstr("prob_table.txt: differs"));
}

}  // namespace
}  // namespace cosmobelt::testing
