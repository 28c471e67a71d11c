#include "tests/support.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numbers>
#include <set>
#include <thread>

#include "io/text.hpp"
#include "likelihood/catalogue.hpp"

namespace cosmobelt::testing {

fs::path get_source_directory() { return SOURCE_DIR; }

fs::path get_mpiexec() { return MPIEXEC; }

fs::path data_folder() {
  const char* folder = std::getenv("COSMOBELT_DATA");
  return folder != nullptr ? folder : get_source_directory() / "build/released/data";
}

std::vector<std::vector<std::string>> reference_rows(const std::string& name) {
  const fs::path file = data_folder() / "../reference" / name;
  const std::string content = read_file(file);
  std::vector<std::vector<std::string>> rows;
  for (const Line& line : content_lines(file, content)) {
    const auto cells = split_cells(file, line);
    if (line.number > 1) rows.emplace_back(cells.begin(), cells.end());
  }
  return rows;
}

Eigen::MatrixXd data_table(const std::string& name) { return parse_table(name, read_file(data_folder() / name)); }

Spectra stored_spectra(const std::string& name) {
  const Eigen::MatrixXd table = data_table(name);
  Spectra spectra(static_cast<int>(table(table.rows() - 1, 0)), 1);
  for (const auto& row : table.rowwise()) {
    for (int s = 0; s < kSpectrumCount && s + 1 < row.size(); ++s) {
      spectra(static_cast<Spectrum>(s), static_cast<int>(row[0])) = row[1 + s];
    }
  }
  return spectra;
}

std::pair<Spectra, Point> test_vector(const std::string& name, const std::vector<Spectrum>& order) {
  const Eigen::VectorXd vector = data_table(fmt::format("derived/test_vectors/{}.txt", name));
  const auto length = static_cast<int>((vector.size() - 1) / order.size());
  Spectra spectra(length - 1, 1);
  for (int i = 0; i + 1 < vector.size(); ++i) {
    const int l = i % length;
    const Spectrum spectrum = order.at(i / length);
    spectra(spectrum, l) =
        vector[i] * std::pow(l * (l + 1.0), spectrum == Spectrum::PP ? 2 : 1) / (2 * std::numbers::pi);
  }
  return {spectra, calibrated(vector[vector.size() - 1])};
}

Point calibrated(double a_planck) {
  Point point;
  point[Param::A_planck] = a_planck;
  return point;
}

double chi2_of(const fs::path& file, const Spectra& spectra, const Point& point, const fs::path& data) {
  TermContext context{data, spectra.l_max, BackgroundTheory::kNeutrinos};
  const Terms terms = load_terms(Setting::load(file).entries(), context);
  const Term::Description& about = terms[0]->about();
  Eigen::VectorXd prediction(about.data.size());
  terms[0]->predict(point, terms[0]->project(spectra).col(0), prediction);
  return terms[0]
             ->compare(about.data, prediction, Eigen::MatrixXd(prediction.size(), 0), false)
             .residuals.squaredNorm() +
         about.offset;
}

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "cosmobelt test XXXXXX";
  folder = mkdtemp(name.data());
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

fs::path Sandbox::write(const std::string& name, const std::string& content) const {
  fs::create_directories((folder / name).parent_path());
  write_file(folder / name, content);
  return folder / name;
}

std::unique_ptr<WideModel> Sandbox::model(const std::string& study) const {
  return std::make_unique<WideModel>(read_study(Setting::load(write("study.yaml", study))), data_folder(), Device::cpu);
}

Json Sandbox::run(Json (*command)(const fs::path&, const Options&), const std::string& study, Options options) {
  options.output = folder / fmt::format("run{}", ++runs_);
  options.data = data_folder();
  options.threads = 2;
  const bool says_how_many = study.contains("exact_checks");
  return command(write("study.yaml", study + (says_how_many ? "" : "\nexact_checks: 0\n")), options);
}

int Sandbox::start(const std::vector<std::string>& arguments, const std::string& program) const {
  std::vector<std::string> words = {install_prefix() / "bin" / program};
  words.append_range(arguments);
  if (std::set<std::string>{"fit", "profile", "neyman", "merge"}.contains(words.at(1))) {
    words.emplace_back("--no-figures");
  }
  // glibc 2.28 has no file action that changes the working directory.
  words.insert_range(words.begin(), std::vector<std::string>{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", folder});
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder / "stdout").c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder / "stderr").c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  pid_t process = 0;
  const int error = posix_spawn(&process, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + words[0]);
  return process;
}

Outcome Sandbox::wait_for(int process) const {
  int status = 0;
  waitpid(process, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(folder / "stdout"),
          read_file(folder / "stderr")};
}

void WithData::SetUp() {
  if (fs::exists(data_folder())) return;
  if (std::getenv("CI") != nullptr) FAIL() << data_folder() << " is missing";
  GTEST_SKIP() << data_folder() << " is missing";
}

Json piece(const Json& summary, const std::string& method, double level) {
  for (const Json& interval : summary.at("intervals")) {
    if (interval["method"] != method || interval["level"] != level) continue;
    EXPECT_EQ(interval["pieces"].size(), 1U) << interval;
    return interval["pieces"].at(0);
  }
  throw std::runtime_error("the summary has no such interval");
}

bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 60000 && !condition(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return condition();
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace cosmobelt::testing
