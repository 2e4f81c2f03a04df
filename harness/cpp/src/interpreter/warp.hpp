// The registers of up to 32 threads, and the paths into which they have diverged.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "interpreter/bytes.hpp"

namespace repro::interpreter {

using Lanes = u32;

constexpr unsigned warp_size = 32;

constexpr Lanes lane_bit(unsigned lane) { return Lanes{1} << lane; }
constexpr unsigned first_lane(Lanes lanes) { return std::countr_zero(lanes); }

template <class Action>
void for_each_lane(Lanes lanes, const Action& action) {
  for (; lanes != 0; lanes &= lanes - 1) action(first_lane(lanes));
}

/// Registers by number and lane, unwritten at first. It grows with use, to keep small cells cheap.
class RegisterFile {
 public:
  RegisterFile(unsigned lanes, Doubt unwritten)
      : lanes_(lanes), unwritten_(Word::doubtful(unwritten)) {}

  [[nodiscard]] const Word& get(u32 number, unsigned lane) const {
    const std::size_t index = std::size_t{number} * lanes_ + lane;
    return index < words_.size() ? words_[index] : unwritten_;
  }
  void set(u32 number, unsigned lane, const Word& word) {
    const std::size_t index = std::size_t{number} * lanes_ + lane;
    if (index >= words_.size()) words_.resize(std::size_t{number + 8} * lanes_, unwritten_);
    words_[index] = word;
  }

 private:
  unsigned lanes_;
  Word unwritten_;
  std::vector<Word> words_;
};

enum class Wait : u8 {
  none,
  reconvergence,  // For the lanes in its barrier register.
  lanes,          // For its members, and goes on together with any others that do.
  lanes_apart,    // For its members, and goes on with them alone.
  barrier         // For the whole block.
};

/// Lanes that run in step.
struct Path {
  Lanes lanes = 0;
  u64 next = 0;  // The address of their next instruction.
  Wait wait = Wait::none;
  u32 barrier = 0;
  Lanes members = 0;
  Lanes collective = 0;  // Those that must take part, until ENDCOLLECTIVE.
};

class Warp {
 public:
  Warp(u32 first, unsigned size, u64 entry);

  u32 first_thread;
  Lanes live;
  RegisterFile registers, predicates, barriers;
  RegisterFile uniforms{1, Doubt::reg};
  RegisterFile uniform_predicates{1, Doubt::predicate};
  Word reduction = Word::doubtful(Doubt::reg);  // Of the last BAR.RED.
  std::vector<Bytes> stacks;

  Path running;
  /// An H100 at times merges lanes that wait at one address from different depths of a recursion.
  bool may_have_merged = false;

  /// Takes some of the running lanes off on a path of their own.
  void split(const Path& path);
  void exit(Lanes lanes);
  /// Lets the other paths go first.
  void yield();
  /// Finds lanes to run, unless all wait. As on a GPU, they keep running until they wait or yield.
  bool resume(bool newest_first);

  [[nodiscard]] bool reconverges_at(u64 address) const;
  /// The lanes that wait at this barrier of the block.
  [[nodiscard]] Lanes waiting_at(u32 barrier) const;
  [[nodiscard]] u32 awaited_barrier() const;
  void leave_barrier();

 private:
  [[nodiscard]] Lanes members_of(const Path& path) const;
  [[nodiscard]] bool may_go_on(const Path& path) const;
  template <class Test>
  void release(const Test& is_free);

  std::vector<Path> others_;
  bool yielded_ = false;
};

}  // namespace repro::interpreter
