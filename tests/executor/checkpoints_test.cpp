#include "executor/evaluation/checkpoints.hpp"

#include <gtest/gtest.h>

namespace assay::executor {
namespace {

TEST(Checkpoints, TheStepIsReadFromNamesAsFrameworksWriteThem) {
  const std::pair<const char*, std::optional<double>> cases[] = {
      {"model.ckpt-500", 500},          {"checkpoint-20/model.safetensors", 20},
      {"epoch=3-step=100.ckpt", 100},   {"resnet50_Epoch_07_acc91.pt", 7},
      {"weights.05-0.23.hdf5", 5},      {"12.weights.h5", 12},
      {"best-0.9871.pt", std::nullopt}, {"last.h5", std::nullopt}};
  for (const auto& [name, step] : cases) EXPECT_EQ(step_in_name(name, ""), step) << name;
  EXPECT_EQ(step_in_name("epoch=3-step=100.ckpt", "epoch"), 3);
}

TEST(Checkpoints, AStateFileGivesOnlyWholePaths) {
  EXPECT_EQ(listed_checkpoints("model_checkpoint_path: \"c\\303\\251-2\"\r\n"
                               "all_model_checkpoint_paths: \"a \\\"b\\\"-1\"\n"
                               "all_model_checkpoint_timestamps: 1.5\n"
                               "all_model_checkpoint_paths: \"\"\n"
                               "all_model_checkpoint_paths: \"tor"),
            (Strings{"a \"b\"-1", "cé-2"}));
}

}  // namespace
}  // namespace assay::executor
