// What the parts of the extension module share.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

namespace cosmobelt {

namespace nb = nanobind;

/// Runs `work` on a thread of its own and without the GIL. If a signal handler raises meanwhile, as Python's does on
/// Ctrl-C, the work is stopped at its next safe place and that exception is thrown.
void run_interruptibly(const std::function<void()>& work);

template <class Work>
auto interruptibly(const Work& work) {
  decltype(work()) result;
  run_interruptibly([&] { result = work(); });
  return result;
}

void bind_commands(nb::module_& module);
void bind_convert(nb::module_& module);
void bind_model(nb::module_& module);
void bind_outside(nb::module_& module);

}  // namespace cosmobelt
