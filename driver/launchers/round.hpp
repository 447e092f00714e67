#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/launchers/scheduler.hpp"

// One visit to a scheduler: cancel, supply, submit, and then list. Since the listing comes last, a
// job that it lacks was never made or has ended, whatever its submission said.
namespace assay {

struct RoundPlan {
  struct Order {
    Executor executor;
    Strings avoided_nodes;
  };

  Strings to_cancel;
  Strings to_kill;
  std::vector<Job> to_supply;
  std::vector<Order> to_submit;
  TextMap expected;     // The ids of jobs that should be live, by executor.
  bool tidies = false;  // If no job is live.
};

struct RoundResult {
  // What came of submitting or supplying one executor's job.
  struct JobResult {
    std::string job;
    std::string failure;
    bool is_put_off = false;
    bool has_supplied = false;
  };

  std::map<std::string, JobResult> job_results;  // By executor.
  std::string cancel_failure;
  std::optional<std::vector<Job>> jobs;
  std::string failure;  // Of the listing.
  TextMap autopsies;    // By executor.
  bool has_tidied = false;
};

// Blocks, and throws nothing for what the scheduler does.
RoundResult run_round(Scheduler& scheduler, const RoundPlan& plan);

// That executor's job, and a live one if there are several. Null if there is none.
const Job* find_job(const std::vector<Job>& jobs, const std::string& name);

}  // namespace assay
