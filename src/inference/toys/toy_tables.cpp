#include "inference/toys/toy_tables.hpp"

#include <H5FDcore.h>

#include <charconv>
#include <highfive/highfive.hpp>
#include <mutex>

namespace cosmobelt {
namespace {

constexpr int kFormatVersion = 1;

/// HDF5 works only on images in memory: its file lock fails on file systems without flock, and it cannot close a
/// chunked dataset on a full disk. It requires a name for the image that no file has.
constexpr const char* kImageName = "/dev/null/image";

/// HDF5 takes open images of one name for one file, and Python may run commands on several threads.
std::mutex image_mutex;

std::size_t count_tabulated_toys(ToyRange range) {
  return std::clamp(kTabulatedToys, range.first, range.end) - range.first;
}

/// Fletcher-32 makes every HDF5 reader, h5py included, report a flipped bit. Filters need a chunked layout.
template <class T>
void write_checksummed_dataset(HighFive::File& file, const std::string& name, const std::vector<T>& values,
                               std::size_t row_count, std::size_t column_count) {
  constexpr std::size_t kMaxChunkElements = 1U << 17U;
  HighFive::RawPropertyList<HighFive::PropertyType::DATASET_CREATE> properties;
  if (!values.empty()) {
    const std::size_t chunk_rows = std::clamp<std::size_t>(kMaxChunkElements / column_count, 1, row_count);
    // Equal chunks, because HDF5 stores a partly filled one at full size.
    const std::size_t chunk_count = (row_count + chunk_rows - 1) / chunk_rows;
    const std::array<hsize_t, 2> chunk = {(row_count + chunk_count - 1) / chunk_count, column_count};
    properties.add(H5Pset_chunk, 2, chunk.data());
    properties.add(H5Pset_fletcher32);
  }
  auto dataset = file.createDataSet<T>(name, HighFive::DataSpace({row_count, column_count}), properties);
  if (!values.empty()) dataset.write_raw(values.data());
}

/// Throws if the dataset cannot be read. Checks `shape` first, since a damaged one could exhaust the memory.
std::vector<double> read_table_dataset(const HighFive::File& file, const std::string& name,
                                       const std::vector<std::size_t>& shape) {
  const HighFive::DataSet dataset = file.getDataSet(name);
  if (dataset.getDimensions() != shape) throw HighFive::DataSpaceException("unexpected shape of " + name);
  std::vector<double> values(dataset.getElementCount());
  if (!values.empty()) dataset.read_raw(values.data());
  return values;
}

}  // namespace

std::string get_table_name(ToyRange range) { return fmt::format("{:012}-{:012}.h5", range.first, range.end); }

std::optional<ToyRange> parse_table_name(const std::string& name) {
  ToyRange range{};
  const char* end = name.data() + name.size();
  const char* dash = std::from_chars(name.data(), end, range.first).ptr;
  if (dash != end) std::from_chars(dash + 1, end, range.end);
  return range.first < range.end && name == get_table_name(range) ? std::optional(range) : std::nullopt;
}

ToyTable::ToyTable(std::vector<std::vector<double>> scan, std::size_t hypotheses, ToyRange range)
    : scan_(std::move(scan)),
      range_(range),
      kept_(count_tabulated_toys(range)),
      t_(scan_.size() * kept_),
      estimate_(t_.size()),
      flags_(t_.size()),
      failures_(hypotheses) {}

void ToyTable::fill(std::size_t point, std::span<const kernel::ToyResult> results,
                    const std::function<double(float)>& value_of) {
  for (std::size_t i = 0; i < kept_ && point < scan_.size(); ++i) {
    t_[point * kept_ + i] = results[i].t;
    estimate_[point * kept_ + i] = static_cast<float>(value_of(results[i].estimate));
    flags_[point * kept_ + i] = static_cast<std::uint8_t>(results[i].flags);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].failed()) failures_[point].push_back(range_.first + i);
  }
}

std::optional<fs::path> ToyTable::save(const fs::path& directory) const {
  std::vector<std::uint64_t> failures;
  for (std::size_t point = 0; point < failures_.size(); ++point) {
    for (const std::uint64_t toy : failures_[point]) failures.insert(failures.end(), {point, toy});
  }
  if (kept_ == 0 && failures.empty()) return std::nullopt;
  std::vector<double> scan;
  for (const auto& row : scan_) scan.append_range(row);
  fs::path path = directory / get_table_name(range_);
  std::string image;
  try {
    constexpr std::size_t kGrowthBytes = 1U << 20U;
    const std::scoped_lock lock(image_mutex);
    const HighFive::SilenceHDF5 silence;  // errors arrive as exceptions
    HighFive::RawPropertyList<HighFive::PropertyType::FILE_ACCESS> access;
    access.add(H5Pset_fapl_core, kGrowthBytes, false);
    HighFive::File file(kImageName, HighFive::File::Truncate, access);
    file.createAttribute("format", kFormatVersion);
    file.createAttribute("first_toy", range_.first);
    write_checksummed_dataset(file, "scan", scan, scan_.size(), scan_.front().size());
    write_checksummed_dataset(file, "t", t_, scan_.size(), kept_);
    write_checksummed_dataset(file, "estimate", estimate_, scan_.size(), kept_);
    write_checksummed_dataset(file, "flags", flags_, scan_.size(), kept_);
    write_checksummed_dataset(file, "failures", failures, failures.size() / 2, 2);
    file.flush();
    image.resize(std::max<ssize_t>(H5Fget_file_image(file.getId(), nullptr, 0), 0));
    if (image.empty() || H5Fget_file_image(file.getId(), image.data(), image.size()) < 0) {
      throw HighFive::FileException("H5Fget_file_image failed");
    }
  } catch (const HighFive::Exception& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
  fs::create_directories(directory);
  write_file(path, image);
  return path;
}

bool is_valid_table(std::string content, ToyRange range, const std::vector<double>& scan) {
  const std::scoped_lock lock(image_mutex);
  const HighFive::SilenceHDF5 silence;
  try {
    HighFive::RawPropertyList<HighFive::PropertyType::FILE_ACCESS> access;
    access.add(H5Pset_fapl_core, content.size(), false);
    access.add(H5Pset_file_image, content.data(), content.size());
    const HighFive::File file(kImageName, HighFive::File::ReadOnly, access);
    const std::vector<std::size_t> scan_shape = file.getDataSet("scan").getDimensions();
    const std::size_t failure_count = file.getDataSet("failures").getElementCount() / 2;
    if (scan_shape.size() != 2 || scan_shape[0] > scan.size() || scan_shape[0] * scan_shape[1] != scan.size() ||
        failure_count > content.size()) {
      return false;
    }
    for (const char* name : {"t", "estimate", "flags"}) {
      read_table_dataset(file, name, {scan_shape[0], count_tabulated_toys(range)});
    }
    read_table_dataset(file, "failures", {failure_count, 2});
    return file.getAttribute("format").read<int>() == kFormatVersion &&
           file.getAttribute("first_toy").read<std::uint64_t>() == range.first &&
           read_table_dataset(file, "scan", scan_shape) == scan;
  } catch (const HighFive::Exception&) {
    return false;
  }
}

}  // namespace cosmobelt
