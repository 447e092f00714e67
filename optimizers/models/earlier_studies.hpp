#pragma once

#include "common/model/study_spec.hpp"
#include "optimizers/models/gaussian_process.hpp"

namespace assay {

// What earlier studies suggest of this one. Each is a model of its own ranks, so scales do not
// matter.
class EarlierStudies {
 public:
  EarlierStudies(const Encoding& encoding, const std::vector<std::vector<EarlierTrial>>& studies);

  bool empty() const { return models_.empty(); }
  const std::vector<Coordinates>& winners() const { return winners_; }
  const std::vector<Coordinates>& leaders() const { return leaders_; }
  // This lies halfway between the usual kernel and theirs.
  Kernel kernel() const;

  // This is how far they are believed without evidence, once this study has so many results.
  static double trust(std::size_t results);
  // How much each study counts, given this one's results. One that they contradict loses its
  // weight.
  std::vector<double> weights(const Kernel& kernel, const Sampled& data) const;
  double trend_at(const Coordinates& point, const std::vector<double>& weights) const;

 private:
  struct Model {
    Kernel kernel;
    std::vector<bool> has_axis;
    std::unique_ptr<GaussianProcess> process;

    double mean_at(Coordinates point) const;
  };

  void add(const std::vector<EarlierTrial>& trials);

  const Encoding& encoding_;
  std::vector<Model> models_;
  std::vector<Coordinates> winners_;
  std::vector<Coordinates> leaders_;  // These are the best few of each.
};

}  // namespace assay
