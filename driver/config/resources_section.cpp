#include <cmath>

#include "driver/config/keys.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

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

void read_ranks(const Section& keys, Resources& resources) {
  keys.read("ranks", resources.ranks);
  resources.is_distributed = keys["ranks"] != nullptr;
  const Node* roles = keys["tf_config"];
  const Node* source = keys["metrics_from"];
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
  const Section keys(*block, "resources");
  Resources& resources = spec.resources;
  keys.read("cpus", resources.cpus);
  if (const Node* memory = keys["memory"]) resources.memory_bytes = read_bytes(*memory);
  if (const Node* gpus = keys["gpus"]) {
    resources.gpus = read_gpus(*gpus);
    if (spec.command.env.contains("CUDA_VISIBLE_DEVICES")) {
      gpus->fail(
          "Assay sets CUDA_VISIBLE_DEVICES for each run, so remove it from `env`. To limit the "
          "study to some devices, set it before `assay run`");
    }
  }
  read_ranks(keys, resources);
}

}  // namespace assay::config
