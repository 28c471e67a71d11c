// MPI. Rank 0 runs the command and alone reads and writes files; the other ranks serve it with toys and CLASS runs. So
// results do not depend on their number, and a job that loses a rank resumes like any other that was killed.
#pragma once

#include "fit/toy_engine.hpp"

namespace cosmobelt {

class Ranks {
 public:
  /// Joins the other ranks if a launcher started this process. Ranks whose command lines differ each work alone.
  /// Refuses to be one of several tasks that MPI does not connect, unless `is_shard`.
  Ranks(const std::string& command_line, bool is_shard);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  [[nodiscard]] bool is_server() const { return rank_ > 0; }

  /// Among the ranks on this machine.
  [[nodiscard]] int local_rank() const { return local_rank_; }

  /// Until rank 0 ends.
  static void serve(ToyEngine& engine);

  /// On rank 0, an engine that shares the work between `own` and those of the servers.
  [[nodiscard]] std::unique_ptr<ToyEngine> share(std::unique_ptr<ToyEngine> own) const;

 private:
  bool joined_ = false;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
};

}  // namespace cosmobelt
