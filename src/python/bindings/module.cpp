#include <csignal>
#include <future>
#include <thread>

#include "io/interruption.hpp"
#include "model/batch.hpp"
#include "python/bindings/bindings.hpp"

namespace cosmobelt {

void run_interruptibly(const std::function<void()>& work) {
  constexpr std::chrono::milliseconds kPatience(20);
  std::packaged_task<void(std::stop_token)> task([&](std::stop_token token) {
    // A terminal sends Ctrl-C to CLASS's workers too. They inherit this mask, so that it cannot pass for their failure.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    interruption() = std::move(token);
    work();
  });
  std::future<void> done = task.get_future();
  std::optional<nb::python_error> raised;
  {
    const nb::gil_scoped_release unlocked;
    const std::jthread worker(std::move(task));  // leaving this block stops it, and waits for it
    while (!raised && done.wait_for(kPatience) != std::future_status::ready) {
      const nb::gil_scoped_acquire locked;
      if (PyErr_CheckSignals() != 0) raised.emplace();
    }
  }
  if (raised) throw std::move(*raised);
  done.get();
}

}  // namespace cosmobelt

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace cosmobelt;
  nb::set_leak_warnings(false);  // a model holds its Python functions, and their globals may hold the model
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<OutsideDomain> outside_domain(module, "OutsideDomain", input_error);
  bind_commands(module);
  bind_convert(module);
  bind_model(module);
  bind_outside(module);
}
