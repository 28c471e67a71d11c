#include "io/process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "io/files.hpp"
#include "io/interruption.hpp"

namespace cosmobelt {
namespace {

/// An in-memory file that takes one of the program's output streams.
class Capture {
 public:
  Capture() : descriptor_(memfd_create("output", MFD_CLOEXEC)) {}
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const { return read_file(fmt::format("/proc/self/fd/{}", descriptor_)); }

 private:
  int descriptor_;
};

/// posix_spawn cannot tie a child's life to its parent's. Negative, with errno set, if there is no child.
pid_t start(char* const* arguments, int output, int errors) {
  const pid_t parent = getpid();
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): the child makes only system calls
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0) {
    execv(arguments[0], arguments);
  }
  _exit(1);
}

/// Its wait status, or nothing if it had to be killed. Only our own pauses count, so a suspended job loses no time.
std::optional<int> wait_for(pid_t child, std::chrono::milliseconds limit) {
  using namespace std::chrono_literals;
  int status = 0;
  for (auto waited = 0ms; waited < limit && !interruption().stop_requested();) {
    if (waitpid(child, &status, WNOHANG) != 0) return status;
    const auto pause = std::clamp(waited / 100, 1ms, 100ms);
    std::this_thread::sleep_for(pause);
    waited += pause;
  }
  kill(child, SIGKILL);
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return std::nullopt;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> arguments, std::chrono::seconds limit) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  const Capture output;
  const Capture errors;
  const pid_t child =
      access(pointers[0], X_OK) == 0 ? start(pointers.data(), output.descriptor(), errors.descriptor()) : -1;
  if (child < 0) return {false, "", fmt::format("cannot start {}: {}", arguments[0], std::strerror(errno))};
  const std::optional<int> status = wait_for(child, limit);
  if (!status || WIFSIGNALED(*status)) check_interruption();
  if (!status) return {false, "", fmt::format("it hung, and was stopped after {} s", limit.count())};
  if (WIFSIGNALED(*status)) return {false, "", fmt::format("it was stopped: {}", strsignal(WTERMSIG(*status)))};
  return {WEXITSTATUS(*status) == 0, output.text(), errors.text()};
}

}  // namespace cosmobelt
