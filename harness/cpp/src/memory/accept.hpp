// The `accept` command: what got worse becomes what a machine is held to.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace repro {

/// For these nodes, which share this user's state folder; with none, for this one.
void accept_changes(std::ostream& out, const std::vector<std::string>& nodes);

}  // namespace repro
