// GoogleTest's own assertions, such as EXPECT_EQ, as checks of a repro.
#pragma once

#include <string>
#include <string_view>

namespace repro {

/// How many have been made in this process, failed or not.
int assertions_made();

/// A failed one's message on one line, without what differs between runs and GoogleTest releases.
std::string stable_message(const std::string& message);

/// Whether a compiled test.cpp holds any, even on a path that only a wrong result takes.
bool holds_assertions(std::string_view shared_object);

}  // namespace repro
