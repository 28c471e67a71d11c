#include "inference/commands/construction.hpp"
#include "inference/resolved_study.hpp"
#include "inference/toys/toy_table_index.hpp"

namespace cosmobelt {
namespace {

/// What shards of one study have in common.
Json shard_identity(const fs::path& folder) {
  const Owner owner = Owner::load(folder);
  if (!owner.commands.contains("neyman") || !fs::exists(folder / ResultFolder::kTally)) {
    throw InputError("{}: holds no toys yet ({} is missing); finish its `neyman` run, or leave it out", folder.string(),
                     ResultFolder::kTally);
  }
  verify_result_files(folder);
  Json identity = owner.commands["neyman"];
  identity.erase("shard");
  identity["study"] = owner.study;
  return identity;
}

}  // namespace

Json run_merge(const std::vector<fs::path>& folders, const Options& options) {
  const fs::path& first = folders.front();
  const Json identity = shard_identity(first);
  Tally merged = Tally::load(first / ResultFolder::kTally);
  for (const fs::path& folder : std::span(folders).subspan(1)) {
    const bool same_study = shard_identity(folder) == identity;
    const Tally shard = Tally::load(folder / ResultFolder::kTally);
    if (!same_study || !merged.matches(shard)) {
      throw InputError("{}: is a shard of another study, seed or toy count than {}; leave it out", folder.string(),
                       first.string());
    }
    if (merged.overlaps(shard)) {
      throw InputError("{}: holds toys that an earlier folder holds too; name each shard once", folder.string());
    }
    merged += shard;
  }

  Job job("neyman", first / ResultFolder::kStudy, Owner::load(first).name, options);
  Json now = toy_settings(job.model.study());
  now["study"] = study_hash(job.model);
  if (now != identity) {
    throw InputError("{}: the study, its data or its emulator changed after the shard ran; restore them",
                     (first / ResultFolder::kStudy).string());
  }
  const fs::path tally_file = options.output_for(Owner::load(first).name) / ResultFolder::kTally;
  const Tally present = fs::exists(tally_file) ? Tally::load(tally_file) : Tally({}, {});
  if (!std::ranges::all_of(present.done, [&](ToyRange done) { return merged.missing(done).empty(); })) {
    throw InputError("{}: holds toys that these shards lack; choose another folder with --output",
                     tally_file.parent_path().string());
  }
  std::vector<std::string> versions;
  for (const fs::path& folder : folders) versions.append_range(Owner::load(folder).versions);
  job.folder.add_versions(versions);
  if (const fs::path compiled = first / ResultFolder::kCompiled; fs::exists(compiled)) {
    write_file(job.folder.claim(ResultFolder::kCompiled), read_file(compiled));
  }
  ToyTableIndex tables(job.folder.claim(ResultFolder::kTables), present);
  tables.remove_unindexed_tables();
  for (const fs::path& folder : folders) {
    tables.copy_tables(ToyTableIndex(folder / ResultFolder::kTables, Tally::load(folder / ResultFolder::kTally)),
                       present.done);
  }
  tables.save();
  merged.save(tally_file);
  return construct(job, {0, 0});
}

}  // namespace cosmobelt
