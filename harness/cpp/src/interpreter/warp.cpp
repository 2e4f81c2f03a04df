#include "interpreter/warp.hpp"

#include <algorithm>
#include <utility>

namespace repro::interpreter {

Warp::Warp(u32 first, unsigned size, u64 entry)
    : first_thread(first),
      live(low_bits(size)),
      registers(size, Doubt::reg),
      predicates(size, Doubt::predicate),
      barriers(size, Doubt::reg),
      stacks(size),
      running{live, entry} {}

void Warp::split(const Path& path) {
  if (path.lanes == running.lanes && path.wait == Wait::none) {
    running.next = path.next;
  } else if (path.lanes != 0) {
    running.lanes &= ~path.lanes;
    others_.push_back(path);
  }
}

void Warp::exit(Lanes lanes) {
  running.lanes &= ~lanes;
  live &= ~lanes;
}

void Warp::yield() {
  others_.push_back(std::exchange(running, {}));
  yielded_ = true;
}

Lanes Warp::members_of(const Path& path) const {
  if (path.wait != Wait::reconvergence) return path.members & live;
  return certain(barriers.get(path.barrier, first_lane(path.lanes)), "reconvergence") & live;
}

bool Warp::may_go_on(const Path& path) const {
  if (path.wait == Wait::none || path.wait == Wait::barrier) return false;
  Lanes missing = members_of(path);
  for (const Path& other : others_) {
    if (other.wait == Wait::none || other.wait == Wait::barrier) continue;
    const bool alike = (other.wait == Wait::reconvergence) == (path.wait == Wait::reconvergence) &&
                       other.barrier == path.barrier && members_of(other) == members_of(path);
    if (alike) missing &= ~other.lanes;
  }
  return missing == 0;
}

// Paths that are freed at once and at one address become one.
template <class Test>
void Warp::release(const Test& is_free) {
  std::vector<Path> freed;
  std::vector<Path> kept;
  for (Path path : others_) {
    if (!is_free(path)) {
      kept.push_back(path);
      continue;
    }
    const bool apart = path.wait == Wait::reconvergence || path.wait == Wait::lanes_apart;
    path.members = apart ? members_of(path) : 0;
    path.wait = Wait::none;
    const auto twin = std::ranges::find_if(freed, [&path](const Path& other) {
      return other.next == path.next && other.members == path.members;
    });
    if (twin == freed.end()) {
      freed.push_back(path);
    } else {
      twin->lanes |= path.lanes;
    }
  }
  kept.insert(kept.end(), freed.begin(), freed.end());
  others_ = std::move(kept);
}

bool Warp::resume(bool newest_first) {
  if (running.lanes != 0) return true;
  release([this](const Path& path) { return may_go_on(path); });
  const bool backwards = newest_first && !std::exchange(yielded_, false);
  for (std::size_t count = 0; count < others_.size(); ++count) {
    const std::size_t index = backwards ? others_.size() - 1 - count : count;
    if (others_[index].wait == Wait::none) {
      running = others_[index];
      others_.erase(others_.begin() + static_cast<std::ptrdiff_t>(index));
      return true;
    }
  }
  return false;
}

bool Warp::reconverges_at(u64 address) const {
  return std::ranges::any_of(others_, [address](const Path& path) {
    return path.wait == Wait::reconvergence && path.next == address;
  });
}

Lanes Warp::waiting_at(u32 barrier) const {
  Lanes lanes = 0;
  for (const Path& path : others_) {
    if (path.wait == Wait::barrier && path.barrier == barrier) lanes |= path.lanes;
  }
  return lanes;
}

u32 Warp::awaited_barrier() const { return others_.at(0).barrier; }

void Warp::leave_barrier() {
  release([](const Path& /*path*/) { return true; });
}

}  // namespace repro::interpreter
