// Batches of spectra and likelihoods. Arrays cross with one column a point.
#include <nanobind/eigen/dense.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "inference/best_fit.hpp"
#include "inference/commands/commands.hpp"
#include "model/batch.hpp"
#include "python/bindings/bindings.hpp"

namespace cosmobelt {
namespace {

/// A sampler asks for one point at a time, which takes less than starting a thread would.
template <class Work>
auto for_points(Eigen::Index count, const Work& work) {
  if (count > 1) return interruptibly(work);
  const nb::gil_scoped_release unlocked;
  return work();
}

std::vector<std::string> names_of(const std::vector<Param>& params) {
  std::vector<std::string> names;
  std::ranges::transform(params, std::back_inserter(names), name_of);
  return names;
}

Eigen::MatrixXd reported_values(const Batches& batches, const Eigen::MatrixXd& y) {
  const std::vector<Param> params = reported_params(batches.model());
  Eigen::MatrixXd values(params.size(), y.cols());
  for (Eigen::Index i = 0; const Point& point : batches.model().points(y, 1)) {
    for (Eigen::Index p = 0; p < values.rows(); ++p) values(p, i) = point[params[p]];
    ++i;
  }
  return values;
}

}  // namespace

void bind_model(nb::module_& module) {
  using Matrix = Eigen::MatrixXd;
  module.def("spectrum_names", spectrum_names);
  module.def("own_name", [](const std::string& name) {
    const auto param = find_param(name);
    return param ? name_of(*param) : "";
  });
  module.def("coordinate_name", [](const std::string& name) {
    const auto param = find_param(name);
    return param ? name_of(pivot_for(*param)) : name;
  });
  nb::class_<Batches>(module, "Batches")
      .def("__init__",
           [](Batches* place, const fs::path& study, const Options& options) {
             for_points(1, [&] { return new (place) Batches(load_study(study, options), options.data); });
           })
      .def("free_params", [](const Batches& self) { return names_of(self.free_params()); })
      .def("reported_params", [](const Batches& self) { return names_of(reported_params(self.model())); })
      .def("terms",
           [](const Batches& self) {
             std::vector<std::string> names;
             for (const auto& term : self.model().likelihood().terms()) names.push_back(term->about().name);
             return names;
           })
      .def("standard", [](const Batches& self) { return Matrix(self.model().space().standard()); })
      .def("locate",
           [](const Batches& self, const NamedValues& values) {
             return for_points(values.empty() ? 1 : values[0].second.size(), [&] { return self.locate(values); });
           })
      .def("values", [](const Batches& self,
                        const Matrix& y) { return for_points(y.cols(), [&] { return reported_values(self, y); }); })
      .def("chi2",
           [](const Batches& self, const Matrix& y) { return for_points(y.cols(), [&] { return self.chi2(y); }); })
      .def("spectra",
           [](const Batches& self, const Matrix& y) { return for_points(y.cols(), [&] { return self.spectra(y); }); })
      .def("distances", [](const Batches& self, const Matrix& y, const Eigen::VectorXd& redshifts) {
        return for_points(y.cols(), [&] { return self.distances(y, redshifts); });
      });
}

}  // namespace cosmobelt
