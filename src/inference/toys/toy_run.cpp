#include "inference/toys/toy_run.hpp"

#include "inference/toys/toy_table_index.hpp"
#include "io/parallel.hpp"
#include "io/progress.hpp"

namespace cosmobelt {
namespace {

Tally open_tally(const ToyRun& run) {
  std::vector<double> scan;
  for (const auto& row : run.scan) scan.append_range(row);
  std::vector<double> observed;
  observed.reserve(run.statistics.size());
  for (const Statistic& statistic : run.statistics) observed.push_back(statistic.observed);
  Tally fresh(scan, observed);
  if (!fs::exists(run.tally_file)) return fresh;
  Tally stored = Tally::load(run.tally_file);
  if (!stored.matches(fresh)) {
    throw InputError("{}: its toys were counted against another profile; choose another folder with --output",
                     run.tally_file.string());
  }
  return stored;
}

/// Toys whose rows go into the tables.
void run_tabulated(const ToyStudy& study, const ToyRun& run, ToyRange range, Tally& tally, ToyTable& table) {
  std::vector<std::vector<kernel::ToyResult>> results(study.size());
  parallel_for(study.size(), study.callers(), [&](std::size_t point) {
    results[point].resize(range.end - range.first);
    study.run(point, range.first, results[point], {});
  });
  parallel_for(run.statistics.size(), study.threads(), [&](std::size_t i) {
    tally.points[i].add(range.first, results[run.statistics[i].hypothesis], run.statistics[i]);
  });
  parallel_for(study.size(), study.threads(), [&](std::size_t point) {
    table.fill(point, results[point], [&](float estimate) { return study.value_of(estimate); });
  });
}

/// The others never leave the device, unless they fail.
void run_counted(const ToyStudy& study, const ToyRun& run, ToyRange range, Tally& tally, ToyTable& table) {
  parallel_for(study.size(), study.callers(), [&](std::size_t point) {
    std::vector<Statistic> own;
    std::ranges::copy_if(run.statistics, std::back_inserter(own),
                         [&](const Statistic& s) { return s.hypothesis == point; });
    Counted counted = study.count(point, range, own);
    std::ranges::sort(counted.failed, {}, &FailedToy::index);  // so that tables do not depend on threads or ranks
    for (std::size_t i = 0, next = 0; i < run.statistics.size(); ++i) {
      if (run.statistics[i].hypothesis != point) continue;
      tally.points[i] += counted.counts[next++];
      for (const auto& [index, result] : counted.failed) tally.points[i].add(index, {&result, 1}, run.statistics[i]);
    }
    for (const FailedToy& toy : counted.failed) table.add_failure(point, toy.index);
  });
}

void save_counted_toys(const Tally& tally, const ToyTableIndex& tables, const ToyRun& run) {
  tables.save();
  tally.save(run.tally_file);
}

/// `whole` is a tally that the step leaves alone, or null.
void saving_if_interrupted(const Tally* whole, const ToyTableIndex& tables, const ToyRun& run,
                           const std::function<void()>& step) {
  try {
    step();
  } catch (const Interrupted&) {
    if (whole != nullptr) save_counted_toys(*whole, tables, run);
    throw;
  }
}

}  // namespace

Tally count_toys(const ToyStudy& study, const ToyRun& run) {
  constexpr double kSecondsBetweenSaves = 2;
  Tally tally = open_tally(run);
  ToyTableIndex tables(run.table_folder, tally);
  tables.remove_unindexed_tables();
  tables.save();  // tables without a stored checksum get one, even if no toy is missing
  const std::uint64_t batch = (study.batch_size() / study.size() / 64 + 1) * 64;
  const auto gaps = tally.missing(run.wanted);
  std::uint64_t to_do = 0;
  for (const ToyRange& gap : gaps) to_do += gap.end - gap.first;
  Progress progress("Toys", run.shows_progress ? to_do * study.size() : 0);
  double saved_at = tally.seconds;
  for (const ToyRange& gap : gaps) {
    for (ToyRange range{gap.first, gap.first}; range.end < gap.end;) {
      const Stopwatch clock;
      const bool tabulated = range.end < kTabulatedToys;
      const std::uint64_t size = tabulated ? batch : batch * study.power();
      range = {range.end, std::min({(range.end / size + 1) * size, gap.end, tabulated ? kTabulatedToys : gap.end})};
      ToyTable table(run.scan, study.size(), range);
      const auto whole = interruption().stop_possible() && tally.toys() > 0 ? std::optional(tally) : std::nullopt;
      saving_if_interrupted(whole ? &*whole : nullptr, tables, run,
                            [&] { (tabulated ? run_tabulated : run_counted)(study, run, range, tally, table); });
      const Stopwatch writing;
      // Before the tally, which vouches for it.
      if (!run.table_folder.empty() && !run.scan.empty()) tables.add_table(table);
      progress.advance((range.end - range.first) * study.size());
      tally.mark_done(range);
      const double before = tally.seconds;
      tally.seconds += clock.seconds();
      if (tally.seconds - saved_at > kSecondsBetweenSaves || range.end == gap.end) {
        save_counted_toys(tally, tables, run);
        saved_at = tally.seconds = before + clock.seconds();
      }
      tally.writing_seconds += writing.seconds();
      saving_if_interrupted(&tally, tables, run, [&] { run.after_batch(tally.toys()); });
    }
  }
  return tally;
}

}  // namespace cosmobelt
