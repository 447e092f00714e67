#pragma once

// Declares and calls `Type function()`, which is defined beside what it describes. So a table of
// methods, formats or schedulers takes one line for each. For use in a function of namespace assay.
#define ASSAY_ENTRY(Type, function) \
  [] {                              \
    extern auto function() -> Type; \
    return function();              \
  }()
