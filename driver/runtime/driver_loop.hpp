#pragma once

#include <functional>

#include "driver/runtime/owned_study.hpp"

namespace assay {

// Runs the machine until the study is over, with real executors, sockets and signals.
// `on_listening` is called once executors and commands can reach it.
//
// If the store cannot be written, it sends the executors away with what they have not delivered,
// and throws Error.
core::Conclusion drive(OwnedStudy& study, StudyMachine& machine,
                       const std::function<void()>& on_listening = {});

}  // namespace assay
