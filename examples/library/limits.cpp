// limits STUDY: a Neyman construction through the installed library.
#include <cosmobelt.hpp>
#include <iostream>

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw cosmobelt::InputError("usage: limits STUDY");
    const cosmobelt::Json summary = cosmobelt::run_neyman(argv[1], {.threads = cosmobelt::usable_cores()});
    std::cout << cosmobelt::format_summary(summary);
    return summary["problems"].empty() ? 0 : 3;  // a result with problems must not be quoted
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
