#pragma once

#include <cstdlib>

namespace assay {

#define KNOB(name, preset)                                                                 \
  ([] {                                                                                    \
    static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (preset); \
    return v;                                                                              \
  }())

}  // namespace assay
