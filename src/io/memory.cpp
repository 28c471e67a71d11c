#include "io/memory.hpp"

#include <algorithm>
#include <fstream>

#include "io/files.hpp"

namespace cosmobelt {

double available_memory() {
  std::ifstream memory("/proc/meminfo");
  double bytes = 0;
  for (std::string word; memory >> word && word != "MemAvailable:";) {
  }
  memory >> bytes;
  bytes *= 1024;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (fs::path group = line.substr(line.rfind(':') + 1);; group = group.parent_path()) {
      for (const fs::path& file : {"/sys/fs/cgroup" / group.relative_path() / "memory.max",
                                   "/sys/fs/cgroup/memory" / group.relative_path() / "memory.limit_in_bytes"}) {
        if (double limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
      }
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace cosmobelt
