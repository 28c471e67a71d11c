#pragma once

namespace cosmobelt {

/// The bytes that new processes may take: what the machine has free, within the limits of this one's control groups.
double available_memory();

}  // namespace cosmobelt
