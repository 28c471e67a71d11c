// The program's commands, in a module that it loads only when one is to run: LibTorch is slow to load.
#pragma once

#include "cli/arguments.hpp"

/// Returns the exit status.
extern "C" int cosmobelt_run(const cosmobelt::Arguments& given);
