// Python's likelihoods, as the library takes them. Their functions take the GIL while they run.
#include "likelihood/outside.hpp"

#include <nanobind/eigen/dense.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "inference/commands/commands.hpp"
#include "python/bindings/bindings.hpp"

namespace cosmobelt {
namespace {

void make_param(OutsideParam* place, const std::string& name, std::optional<double> fixed, double lower, double upper,
                std::optional<std::pair<double, double>> measured, std::optional<double> start) {
  new (place) OutsideParam{name, fixed, lower, upper, std::nullopt, start};
  if (measured) place->measured = {measured->first, measured->second};
}

void make_likelihood(OutsideLikelihood* place, const std::string& settings, const std::vector<OutsideParam>& params,
                     const std::vector<std::string>& spectra, int l_max, const Eigen::VectorXd& redshifts,
                     const decltype(OutsideLikelihood::call)& call) {
  OutsideLikelihood outside{Json::parse(settings), params, {}, l_max, redshifts, call};
  for (const std::string& name : spectra) {
    outside.spectra.push_back(static_cast<Spectrum>(one_of("spectra", name, spectrum_names())));
  }
  new (place) OutsideLikelihood(std::move(outside));
}

std::vector<std::string> cosmological_names() {
  std::vector<std::string> names;
  for (const ParamInfo& known : all_params()) {
    if (known.role == Role::nuisance) continue;
    names.push_back(known.name);
    names.append_range(known.aliases);
  }
  return names;
}

}  // namespace

void bind_outside(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<OutsideParam>(module, "OutsideParam")
      .def("__init__", make_param, "name"_a, "fixed"_a = nb::none(), "lower"_a = -kInfinity, "upper"_a = kInfinity,
           "measured"_a = nb::none(), "start"_a = nb::none())
      .def_ro("name", &OutsideParam::name);
  nb::class_<OutsideLikelihood>(module, "OutsideLikelihood")
      .def("__init__", make_likelihood)
      .def("observe", [](OutsideLikelihood& self, const Eigen::VectorXd& data, const Eigen::MatrixXd& covariance) {
        self.data = data;
        self.covariance = covariance;
      });
  module.def("supply_outside",
             [](Options& options, const std::function<std::shared_ptr<OutsideLikelihood>(const std::string&)>& supply) {
               options.outside = supply;
             });
  module.def("cosmological_names", cosmological_names);
}

}  // namespace cosmobelt
