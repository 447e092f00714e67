#include <cmath>

#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

constexpr std::int64_t kMostCpus = 4096;
constexpr double kSmallestShare = 0.01;
constexpr double kMostGpus = 64;

double read_gpus(const Node& node) {
  const double gpus = read_number(node);
  const bool is_share = gpus >= kSmallestShare && gpus < 1;
  if (!is_share && (gpus < 0 || gpus > kMostGpus || gpus != std::floor(gpus))) {
    refuse_type(node, "a whole number up to 64, or a share of one GPU such as 0.5");
  }
  return gpus;
}

void read_ranks(const Node& block, Resources& resources) {
  if (const Node* ranks = optional_key(block, "ranks")) {
    resources.ranks = read_integer(*ranks, 1, kMostSlots);
    resources.is_distributed = true;
  }
  const Node* roles = optional_key(block, "tf_config");
  const Node* source = optional_key(block, "metrics_from");
  for (const Node* node : {roles, source}) {
    if (node != nullptr && !resources.is_distributed)
      node->fail("this is for a run with ranks. Add `ranks: N`, or remove it");
  }
  if (roles != nullptr) resources.tf_roles = read_enum<TfRoles>(*roles);
  if (resources.tf_roles == TfRoles::Evaluator) {
    if (resources.ranks < 2) roles->fail("an evaluator takes a rank of its own. Raise `ranks`");
    resources.lead_rank = resources.ranks - 1;
  }
  if (source == nullptr) return;
  resources.averages_ranks = source->text == "mean";
  if (resources.averages_ranks) return;
  if (!parse_integer(source->text)) refuse_type(*source, "a rank's number, or mean");
  resources.lead_rank = read_integer(*source, 0, resources.ranks - 1);
}

}  // namespace

void read_resources(const Node& study, StudySpec& spec) {
  const Node* block = optional_key(study, "resources");
  if (block == nullptr) return;
  check_keys(*block, {"cpus", "gpus", "memory", "ranks", "metrics_from", "tf_config"});
  Resources& resources = spec.resources;
  if (const Node* cpus = optional_key(*block, "cpus"))
    resources.cpus = read_integer(*cpus, 1, kMostCpus);
  if (const Node* memory = optional_key(*block, "memory"))
    resources.memory_bytes = read_bytes(*memory);
  if (const Node* gpus = optional_key(*block, "gpus")) {
    resources.gpus = read_gpus(*gpus);
    if (spec.command.env.contains("CUDA_VISIBLE_DEVICES")) {
      gpus->fail(
          "Assay sets CUDA_VISIBLE_DEVICES for each run, so remove it from `env`. To limit the "
          "study to some devices, set it before `assay run`");
    }
  }
  read_ranks(*block, resources);
}

}  // namespace assay::config
