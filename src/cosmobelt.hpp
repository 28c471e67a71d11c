// The installed library's interface: every command as a function, and its summary as the program's table.
#pragma once

#include "inference/commands/commands.hpp"
#include "report/report.hpp"
#include "train/train.hpp"
