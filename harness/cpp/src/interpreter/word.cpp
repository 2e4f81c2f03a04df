#include "interpreter/word.hpp"

#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

const char* cause_of(Doubt doubt) {
  switch (doubt) {
    case Doubt::estimate:
    case Doubt::approximation:
      return "an approximate function";
    case Doubt::nan_payload:
      return "which of two NaNs a GPU passes on";
    case Doubt::thread_order:
      return "the order in which threads run";
    case Doubt::absent_lane:
      return "a lane that takes no part";
    case Doubt::constant:
      return "constant memory that only the driver knows";
    case Doubt::local:
      return "unwritten local memory";
    case Doubt::shared:
      return "unwritten shared memory";
    case Doubt::predicate:
      return "an unwritten predicate";
    default:
      return "an unwritten register";
  }
}

}  // namespace

void refuse_doubt(Doubt doubt, const std::string& what) {
  throw Refusal(what + " depends on " + cause_of(doubt));
}

}  // namespace repro::interpreter
