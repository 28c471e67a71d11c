// The `likelihood` block of a study, with the files that it names: users' own, and small ones in the released formats.
#include "likelihood/catalogue.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {
namespace {

constexpr int kHighestMultipole = 60;

TrueSky flat_sky() {
  TrueSky sky{{}, {kHighestMultipole, 1}, {kHighestMultipole, 1}};
  sky.point[Param::h] = 0.67;
  sky.point[Param::r_d] = 147;
  sky.scalars.values.setOnes();
  sky.scalars.values.middleRows(sky.scalars.row(Spectrum::TE, 0), kHighestMultipole + 1) /= 2;
  return sky;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const fs::path folder = scratch_folder({data, size});
  attempt([&] {
    TermContext context{folder, kHighestMultipole, {1, 2.0328}, flat_sky};
    const TrueSky sky = flat_sky();
    const Setting block = Setting::load(folder / "likelihood.yaml");
    for (const auto& term : load_terms(block.entries(), context)) {
      const Eigen::MatrixXd projected = term->project(sky.scalars);
      promise(projected.rows() == term->projected_size() && term->about().data.allFinite());
      Eigen::VectorXd prediction(term->about().data.size());
      term->predict(sky.point, projected.col(0), prediction);
    }
  });
  return 0;
}

}  // namespace cosmobelt::fuzzing
