// Where a repro was measured, and where and how it fails.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/types.hpp"
#include "system/pattern.hpp"

namespace repro {

/// A cell's value on each axis that a condition can name.
using Point = std::map<std::string, std::string>;

/// An interpreted cell stands where a GPU of its architecture would, with no driver.
Point point_of(const CellResult& cell);
/// The point on these axes alone; it meets any condition on the others.
Point keep_axes(const Point& point, std::initializer_list<const char*> axes);

struct Conditions {
  std::map<std::string, std::vector<std::string>> names;
  std::map<std::string, std::vector<Range>> versions;

  [[nodiscard]] bool admit(const Point& point) const;
};

struct Signature {
  std::string check;
  std::optional<std::string> got;
  std::optional<Pattern> matches;
};

enum class Likeness : std::uint8_t { same_literal, same_result, same_check };

struct Expectation {
  std::vector<Signature> signatures;
  std::vector<Conditions> fails;
  std::vector<Conditions> measured;

  [[nodiscard]] bool fails_at(const Point& point) const;
  [[nodiscard]] bool measured_at(const Point& point) const;
  [[nodiscard]] bool explains(const Failure& failure, Likeness likeness) const;
  /// The point with each version that is past the newest one measured for its target moved back to
  /// that one; nothing if it is past none.
  [[nodiscard]] std::optional<Point> newest_measured_before(const Point& point) const;
};

/// One file of expectations. What the interpreter did never judges a cell that a GPU ran.
struct Layer {
  explicit Layer(Expectation of_gpus, Expectation of_interpreter = {});

  /// A GPU's record of the same code comes first, then the interpreter's, then all that is known.
  [[nodiscard]] const Expectation& for_interpreted(const Point& point) const;

  Expectation measured, interpreted, both;
};

/// For each repro, a site's layers and then ours.
using Expectations = std::map<std::string, std::vector<Layer>>;

Expectations parse_expectations(const Json& json);

}  // namespace repro
