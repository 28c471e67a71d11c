#include <dlfcn.h>

#include <iostream>

#include "cli/program.hpp"

namespace cosmobelt {
namespace {

constexpr int kOtherFailure = 1;
constexpr int kBadInput = 2;

int load_and_run(const Arguments& given) {
  const fs::path file = fs::canonical("/proc/self/exe").parent_path() / "../lib" / COSMOBELT_PROGRAM_MODULE;
  void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  void* function = module != nullptr ? dlsym(module, "cosmobelt_run") : nullptr;
  if (function == nullptr) throw std::runtime_error(fmt::format("the installation is incomplete: {}", dlerror()));
  return reinterpret_cast<decltype(&cosmobelt_run)>(function)(given);
}

}  // namespace
}  // namespace cosmobelt

int main(int argc, char** argv) {
  try {
    const auto given = cosmobelt::read_arguments(argc, argv);
    return given ? cosmobelt::load_and_run(*given) : 0;
  } catch (const cosmobelt::InputError& error) {
    std::cerr << "error: " << error.what() << '\n';
    return cosmobelt::kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return cosmobelt::kOtherFailure;
  }
}
