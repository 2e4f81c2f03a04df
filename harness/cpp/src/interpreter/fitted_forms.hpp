// Meanings that no probe can establish, because only a miscompile has them. Each was fitted to what
// an H100 did with one repro, so that the interpreter's agreement on that repro proves nothing.
#pragma once

#include <array>
#include <string_view>

namespace repro::interpreter {

inline constexpr auto fitted_forms = std::to_array<std::string_view>({
    "VIMNMX with one predicate for two results",  // min-s16-fused-predicate
});

}  // namespace repro::interpreter
