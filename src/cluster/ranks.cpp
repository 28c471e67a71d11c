#include "cluster/ranks.hpp"

#include <algorithm>
#include <charconv>
#include <future>
#include <mutex>

#include "cluster/message.hpp"
#include "io/document.hpp"
#include "theory/class_runner.hpp"

namespace cosmobelt {
namespace {

using kernel::ToyPoints;
using kernel::ToyResult;

constexpr int kStopTag = 0;
constexpr int kToyTag = 1;
constexpr int kFirstClassTag = 2;  // each run in flight has its own
constexpr int kClassTags = 30000;

struct ToyRequest {
  kernel::Model model;
  kernel::ToyJob job;
  ToyRange range;
  bool counts;
  bool with_points;
};

/// While servers are waiting to deliver, a failure cannot unwind: the farewell would never reach them.
template <class Work>
auto or_abort(const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
    throw;
  }
}

class SharedEngine : public ToyEngine {
 public:
  SharedEngine(std::unique_ptr<ToyEngine> own, int ranks) : own_(std::move(own)), ranks_(ranks) {}

  [[nodiscard]] std::string name() const override { return fmt::format("{} ranks of {}", ranks_, own_->name()); }
  [[nodiscard]] bool on_gpu() const override { return own_->on_gpu(); }
  [[nodiscard]] int power() const override { return ranks_ * own_->power(); }

  void run(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first, std::span<ToyResult> results,
           std::span<ToyPoints> points) override {
    const ToyRange all{first, first + results.size()};
    ask({model, job, all, false, !points.empty()}, {});
    const std::size_t mine = share_of(0, all).end - first;
    or_abort([&] { own_->run(model, job, first, results.first(mine), points.empty() ? points : points.first(mine)); });
    for (int rank = 1; rank < ranks_; ++rank) {
      const std::size_t offset = share_of(rank, all).first - first;
      std::ranges::copy(receive<ToyResult>(rank, kToyTag), results.subspan(offset).begin());
      if (!points.empty()) std::ranges::copy(receive<ToyPoints>(rank, kToyTag), points.subspan(offset).begin());
    }
  }

  Counted count(const kernel::Model& model, const kernel::ToyJob& job, ToyRange range,
                std::span<const Statistic> statistics) override {
    ask({model, job, range, true, false}, statistics);
    Counted counted = or_abort([&] { return own_->count(model, job, share_of(0, range), statistics); });
    for (int rank = 1; rank < ranks_; ++rank) {
      counted += {receive<PointCounts>(rank, kToyTag), receive<FailedToy>(rank, kToyTag)};
    }
    return counted;
  }

 private:
  [[nodiscard]] ToyRange share_of(int rank, ToyRange all) const {
    const std::uint64_t size = all.end - all.first;
    return {all.first + size * rank / ranks_, all.first + size * (rank + 1) / ranks_};
  }

  void ask(ToyRequest request, std::span<const Statistic> statistics) const {
    const ToyRange all = request.range;
    for (int rank = 1; rank < ranks_; ++rank) {
      request.range = share_of(rank, all);
      send<ToyRequest>(rank, kToyTag, {&request, 1});
      if (request.counts) send(rank, kToyTag, statistics);
    }
  }

  std::unique_ptr<ToyEngine> own_;
  int ranks_;
};

void serve_toys(ToyEngine& engine) {
  const std::vector<ToyRequest> request = receive<ToyRequest>(0, kToyTag);
  const auto& [model, job, range, counts, with_points] = request.at(0);
  if (counts) {
    const Counted counted = engine.count(model, job, range, receive<Statistic>(0, kToyTag));
    send<PointCounts>(0, kToyTag, counted.counts);
    send<FailedToy>(0, kToyTag, counted.failed);
    return;
  }
  std::vector<ToyResult> results(range.end - range.first);
  std::vector<ToyPoints> points(with_points ? results.size() : 0);
  engine.run(model, job, range.first, results, points);
  send<ToyResult>(0, kToyTag, results);
  if (with_points) send<ToyPoints>(0, kToyTag, points);
}

void serve_class(int tag, const std::vector<std::uint8_t>& input) {
  Json reply;
  try {
    reply["output"] = run_class_worker(Json::from_cbor(input).get<ClassInput>());
  } catch (const std::exception& error) {
    reply["error"] = error.what();
  }
  send<std::uint8_t>(0, tag, Json::to_cbor(reply));
}

/// Gives each run to the rank that has fewest.
class ClassDispatcher {
 public:
  explicit ClassDispatcher(int ranks) : running_(ranks) {}

  std::string run(const ClassInput& input) {
    std::unique_lock lock(mutex_);
    const auto rank = static_cast<int>(std::ranges::min_element(running_) - running_.begin());
    const int tag = kFirstClassTag + static_cast<int>(started_++ % kClassTags);
    ++running_[rank];
    lock.unlock();
    const std::shared_ptr<void> release(nullptr, [&](void*) {
      const std::scoped_lock again(mutex_);
      --running_[rank];
    });
    if (rank == 0) return run_class_worker(input);
    send<std::uint8_t>(rank, tag, Json::to_cbor(input));
    const Json reply = Json::from_cbor(receive<std::uint8_t>(rank, tag));
    if (reply.contains("error")) throw ClassError(reply["error"].get<std::string>());
    return reply["output"];
  }

 private:
  std::mutex mutex_;
  std::vector<int> running_;
  std::uint64_t started_ = 0;
};

/// Zero if the variable is unset or not a number.
int get_environment_integer(const char* name) {
  int value = 0;
  if (const char* text = std::getenv(name)) std::from_chars(text, text + std::strlen(text), value);
  return value;
}

/// A lower bound on the number of tasks that the launcher started. SLURM_NTASKS is not used, because a batch script
/// has it too, and mpirun's ranks inherit the Slurm variables of its daemons.
int count_launched_tasks() {
  if (std::getenv("PMIX_RANK") != nullptr) return get_environment_integer("PMIX_RANK") + 1;
  if (std::getenv("PMI_RANK") != nullptr) {
    return std::max(get_environment_integer("PMI_SIZE"), get_environment_integer("PMI_RANK") + 1);
  }
  if (std::getenv("SLURM_PTY_PORT") != nullptr) return 1;  // started from the shell of `srun --pty`
  return std::max(get_environment_integer("SLURM_STEP_NUM_TASKS"), get_environment_integer("SLURM_PROCID") + 1);
}

}  // namespace

Ranks::Ranks(const std::string& command_line, bool is_shard) {
  const int task_count = count_launched_tasks();
  const bool has_pmi = std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
  int threading = 0;
  int world_size = 1;
  if (has_pmi) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  }
  if (world_size == 1) {
    if (has_pmi) MPI_Finalize();
    if (task_count == 1) return;
    if (!is_shard && get_environment_integer("COSMOBELT_INDEPENDENT_TASKS") != 1) {
      throw InputError(
          "the launcher started several tasks, but MPI does not connect them, so each would run as rank 0; use "
          "`srun --mpi=pmix` or mpirun, or give each task its own --shard, or set COSMOBELT_INDEPENDENT_TASKS=1 if "
          "their commands differ");
    }
    local_rank_ = get_environment_integer("SLURM_LOCALID");
    return;
  }
  joined_ = true;
  const std::uint64_t hash = std::hash<std::string>()(command_line);
  std::array<std::uint64_t, 2> highest = {hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, highest.data(), 2, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &class_cluster().ranks_here);
  MPI_Comm_free(&machine);
  if (highest[0] != ~highest[1]) return;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (threading < MPI_THREAD_MULTIPLE) return;  // then CLASS stays on rank 0
  class_cluster().ranks = size_;
  class_cluster().run = [dispatcher = std::make_shared<ClassDispatcher>(size_)](const ClassInput& input) {
    return dispatcher->run(input);
  };
}

Ranks::~Ranks() {
  if (!joined_) return;
  // Leaving without a farewell makes the launcher end the job.
  if (is_server() && std::uncaught_exceptions() > 0) return;
  for (int rank = 1; rank_ == 0 && rank < size_; ++rank) send<char>(rank, kStopTag, {});
  MPI_Finalize();
}

void Ranks::serve(ToyEngine& engine) {
  std::vector<std::future<void>> runs;
  for (int tag = 0; (tag = await(0, MPI_ANY_TAG).MPI_TAG) != kStopTag;) {
    if (tag == kToyTag) {
      serve_toys(engine);
      continue;
    }
    std::erase_if(runs,
                  [](const auto& run) { return run.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    runs.push_back(std::async(std::launch::async, serve_class, tag, receive<std::uint8_t>(0, tag)));
  }
  receive<char>(0, kStopTag);
}

std::unique_ptr<ToyEngine> Ranks::share(std::unique_ptr<ToyEngine> own) const {
  if (size_ == 1) return own;
  return std::make_unique<SharedEngine>(std::move(own), size_);
}

}  // namespace cosmobelt
