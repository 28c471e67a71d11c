// Stored emulators, tallies and training sets. Random bytes never pass a checksum, so a JSON input is merged into a
// sound body, which is then stored properly. Any other input is read as a file, and laid over the bytes of a sound one.
#include "inference/toys/tally.hpp"
#include "tests/fuzz/support.hpp"
#include "theory/emulator.hpp"
#include "train/training_set.hpp"

namespace cosmobelt::fuzzing {
namespace {

struct Sample {
  Format format;
  void (*load)(const fs::path&);
  std::string bytes;
  Json body;
};

void load_emulator(const fs::path& file) {
  const Emulator emulator = Emulator::load(file);
  promise((emulator.epochs * emulator.epoch_terms(Point())).size() == 2);
  promise(emulator.network.inputs() == emulator.inputs({}).rows() && emulator.nodes.front() >= 2);
}

void load_tally(const fs::path& file) {
  const Tally tally = Tally::load(file);
  promise(tally.points.size() == tally.observed.size() && tally.missing({0, 100}).size() <= tally.done.size() + 1);
}

void load_set(const fs::path& file) {
  const TrainingSet set = TrainingSet::load(file);
  for (const TrainingRun& run : set.runs) {
    promise(interpolate_nodes(run.samples, set.nodes).values.allFinite() && run.derived.contains("h"));
    static_cast<void>(Background(run.point, set.class_model.neutrinos));
  }
}

std::vector<Sample> make_samples() {
  const fs::path file = scratch_file("");
  Emulator emulator{.class_model = {{{"Omega_k", "0"}}, {1, 2.0328}}, .domain = {{Param::n_s, 0.9, 1}}};
  for (int l = 2; l < 32; ++l) emulator.nodes.push_back(l);
  emulator.network = {Eigen::MatrixXd(0, 2), Eigen::MatrixXd::Ones(kSpectrumCount * 30 + 1, 2)};
  emulator.epochs = Eigen::MatrixXd::Ones(2, 1);
  emulator.save(file);
  load_emulator(file);
  std::vector<Sample> samples = {
      {Emulator::kFormat, load_emulator, read_file(file), read_document(file, Emulator::kFormat)}};
  Tally tally({0.5}, {});
  tally.mark_done({3, 8});
  tally.save(file);
  load_tally(file);
  samples.push_back({Tally::kFormat, load_tally, read_file(file), read_document(file, Tally::kFormat)});
  TrainingRun run{.samples = Eigen::VectorXd::Ones(kSpectrumCount * 30)};
  for (const char* name : {"h", "theta_s_100", "z_rec", "z_drag", "r_d", "Omega_m", "sigma8"}) run.derived[name] = 1;
  TrainingSet{emulator.class_model, "", emulator.nodes, {run}}.save(file);
  load_set(file);
  samples.push_back({TrainingSet::kFormat, load_set, read_file(file), read_document(file, TrainingSet::kFormat)});
  return samples;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::vector<Sample> samples = make_samples();
  const std::string_view input(data, size);
  const Json patch = Json::parse(input, nullptr, false);
  for (const Sample& sample : samples) {
    const fs::path file = scratch_file(input);
    if (patch.is_discarded()) {
      attempt([&] { sample.load(file); });
      std::string bytes = sample.bytes;
      for (std::size_t i = 0; i + 1 < size; i += 2) {
        bytes[static_cast<unsigned char>(data[i]) % bytes.size()] = data[i + 1];
      }
      attempt([&] { promise(read_document(scratch_file(bytes), sample.format) == sample.body); });
      continue;
    }
    Json body = sample.body;
    body.merge_patch(patch);
    if (sample.format.kind == TrainingSet::kFormat.kind && patch.contains("run")) {  // a patch cannot reach into a list
      body["runs"] = sample.body["runs"];
      body["runs"][0].merge_patch(patch["run"]);
    }
    write_document(file, sample.format, body);
    attempt([&] { sample.load(file); });
  }
  return 0;
}

}  // namespace cosmobelt::fuzzing
