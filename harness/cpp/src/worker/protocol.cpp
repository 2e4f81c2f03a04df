#include "worker/protocol.hpp"

#include "model/json.hpp"

namespace repro {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tool, name, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, gpu, tool, body, cells, feed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, type, observation, last)

std::string encode_job(const Job& job) { return to_line(job); }

Job decode_job(const std::string& text) { return Json::parse(text); }

std::string encode_message(const Message& message) { return to_line(message); }

Message decode_message(const std::string& line) { return Json::parse(line); }

Failure timeout_failure(const std::string& detail) {
  return {"time", "timeout", "an end within the limit", detail};
}

Observation interrupted(std::vector<Failure> failures, const Exit& exit,
                        const std::string& output) {
  if (exit.timed_out) {
    failures.push_back(timeout_failure("ended by the harness's deadline"));
  } else if (exit.crashed()) {
    failures.push_back({"process", exit.describe(), "no crash", tail_of(output)});
  } else {
    return Observation::error("the cell never reported: its process " + exit.describe());
  }
  return {Outcome::fail, "", static_cast<int>(failures.size()), std::move(failures)};
}

std::string tail_of(const std::string& text) {
  constexpr std::size_t kept = 8192;
  return text.size() <= kept ? text : "[...]" + text.substr(text.size() - kept);
}

}  // namespace repro
