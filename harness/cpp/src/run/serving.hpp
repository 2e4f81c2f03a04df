// Supervises replays that come one by one, in a worker that lasts until one of them ends it.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace repro {

/// Writes an empty line whenever it is ready, and answers a line of `replays` with a line of its
/// observation. `launcher` is a command's prefix, such as a sanitizer.
void serve_replays(bool interpreted, const std::vector<std::string>& launcher,
                   std::istream& replays, std::ostream& observations);

}  // namespace repro
