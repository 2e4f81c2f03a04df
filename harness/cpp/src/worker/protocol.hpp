// What a supervisor sends to a worker, and how it reads the answers.
#pragma once

#include <string>
#include <vector>

#include "gpu/tools.hpp"
#include "model/types.hpp"

namespace repro {

struct Job {
  int gpu = no_gpu;
  Tool tool;
  std::string body;  // Set for the process that runs under a tool.
  std::vector<Cell> cells;
  std::string feed = {};  // In place of cells, a pipe on which each line names a replay's file.
};

std::string encode_job(const Job& job);
Job decode_job(const std::string& text);

/// A worker says `ready` or `problem`; then, for each cell, each `failure` at once and last `done`.
struct Message {
  std::string type;
  Observation observation;
  bool last = false;  // The context is lost, and the worker ends.
};

std::string encode_message(const Message& message);
Message decode_message(const std::string& line);

/// Kernel or process: either outliving its limit is named the same.
Failure timeout_failure(const std::string& detail);
/// What is known of a cell whose process ended before it was done.
Observation interrupted(std::vector<Failure> failures, const Exit& exit, const std::string& output);
/// The end of a long text, for a failure's detail.
std::string tail_of(const std::string& text);

}  // namespace repro
