// Tables of numbers, tables with named columns, and .dataset files.
#include "io/table.hpp"
#include "likelihood/dataset_file.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {
namespace {

void read_named(std::string_view text, Table::Header header) {
  using enum Column::Kind;
  const Table table("table", text, {{{"z", "l"}}, {{"value"}}, {{"sigma"}, optional}, {{"label"}}, {{"TE"}, extra}},
                    header, 100);
  promise(table.rows() > 0 && table.has(0) && table.has(1) && table.has(3));
  for (std::size_t row = 0; row < table.rows(); ++row) {
    promise(!table.text(row, 3).empty() && (!table.has(4) || !table.text(row, 4).empty()));
    promise(!table.has(2) || table.positive(row, 2) > 0);
  }
  promise(table.numbers(2).allFinite());
}

void read_dataset(std::string_view text) {
  static const Setting entry = Setting::parse("dataset_params: {use_min: 1}", "study.yaml");
  if (text.contains('/')) return;  // it may name only files of the temporary folder
  TermContext context;
  const DatasetFile dataset(entry, scratch_file(text), context);
  attempt([&] { promise(dataset.positive("fpivot", 1) > 0); });
  attempt([&] { promise(!dataset.flag("binned") || !dataset.text("binned").empty()); });
  attempt([&] { promise(dataset.path("data_file").has_parent_path()); });
  attempt([&] { promise(dataset.integers("use_bins").size() == dataset.words("use_bins").size()); });
  const auto [first, count] = dataset.used_bins();
  promise(first >= 0 && count > 0 && first + count <= dataset.integer("nbins"));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  attempt([&] {
    const Eigen::MatrixXd table = parse_table("table", text);
    promise(table.size() > 0 && table.allFinite());
  });
  attempt([&] { read_named(text, Table::Header::optional); });
  attempt([&] { read_named(text, Table::Header::needed); });
  attempt([&] { read_dataset(text); });
  return 0;
}

}  // namespace cosmobelt::fuzzing
