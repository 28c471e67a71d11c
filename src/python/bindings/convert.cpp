// The files of Cobaya and MontePython.
#include "convert/convert.hpp"

#include <nanobind/eigen/dense.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "convert/montepython.hpp"
#include "python/bindings/bindings.hpp"

namespace cosmobelt {

void bind_convert(nb::module_& module) {
  module.def("convert", [](const std::vector<fs::path>& files, const std::string& output) {
    const Conversion conversion = convert_to_study(files, output);
    return std::pair(conversion.study, conversion.notes);
  });
  module.def("format_conversion", [](const fs::path& study, const std::vector<std::string>& notes) {
    return format_conversion({study, notes});
  });
  for (const auto& [name, read] : {std::pair("read_bestfit", &read_bestfit), std::pair("read_covmat", &read_covmat)}) {
    module.def(name, [read](const fs::path& file) {
      NamedTable table = read(file);
      return std::pair(std::move(table.names), std::move(table.values));
    });
  }
  module.def("export_montepython", [](const std::string& summary, const fs::path& stem) {
    return export_montepython(Json::parse(summary), stem);
  });
}

}  // namespace cosmobelt
