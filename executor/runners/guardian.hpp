#pragma once

namespace assay::executor {

// The main function of a guardian: one process per slot that starts each trial and outlives it.
//
// It is a subreaper, so a trial's processes stay its descendants whatever they do to their
// session or environment. It ends them all when told to, when the trial's own program exits, and
// when its executor dies.
int run_guardian();

}  // namespace assay::executor
