// count_flops FILE: the arithmetic of an average toy of a compiled study, by running the kernels on a number that
// counts.
#include <iostream>

#include "fit/compiled_file.hpp"
#include "kernels/toy.hpp"

namespace cosmobelt::kernel {

struct Tallied {
  static inline std::uint64_t operations = 0;
  static Tallied counted(float result) { return ++operations, Tallied(result); }

  Tallied() = default;
  explicit Tallied(float number) : value(number) {}
  auto operator<=>(const Tallied&) const = default;
  Tallied operator-() const { return Tallied(-value); }
  Tallied operator+(Tallied other) const { return counted(value + other.value); }
  Tallied operator-(Tallied other) const { return counted(value - other.value); }
  Tallied operator*(Tallied other) const { return counted(value * other.value); }
  Tallied operator/(Tallied other) const { return counted(value / other.value); }
  Tallied& operator+=(Tallied other) { return *this = *this + other; }
  Tallied& operator-=(Tallied other) { return *this = *this - other; }
  Tallied& operator*=(Tallied other) { return *this = *this * other; }
  friend Tallied fabs(Tallied x) { return Tallied(std::fabs(x.value)); }
  friend Tallied sqrt(Tallied x) { return counted(std::sqrt(x.value)); }
  friend Tallied log(Tallied x) { return counted(std::log(x.value)); }

  float value;
};

template <>
struct Lanes<Tallied> : Lanes<double> {  // which does a CPU's arithmetic
  using Scalar = float;
  static Tallied inverse_root(Tallied x) { return Tallied(1) / sqrt(x); }
  static Tallied load(const float* source) { return Tallied(*source); }
  static void store(Tallied number, float* target) { *target = number.value; }
  static void sin_cos(Tallied angle, Tallied& sine, Tallied& cosine) {
    sine = Tallied::counted(std::sin(angle.value));
    cosine = Tallied::counted(std::cos(angle.value));
  }
};

}  // namespace cosmobelt::kernel

int main(int argc, char** argv) {
  using namespace cosmobelt;
  constexpr int kToys = 2000;
  constexpr int kParams = 5;
  try {
    const CompiledFile study = CompiledFile::load(argc == 2 ? argv[1] : "");
    if (study.model.view.n_params != kParams) throw std::runtime_error("the study must have five parameters");
    for (int toy = 0; toy < kToys; ++toy) {
      kernel::ToyResult result{};
      kernel::run_toys<kernel::Tallied, kParams>(study.model.view, study.jobs[toy % study.jobs.size()], toy, 1, &result,
                                                 nullptr);
    }
    std::cout << kernel::Tallied::operations / kToys << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
