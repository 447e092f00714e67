#include "driver/web/page.hpp"

// The assembler reads the file, since compilers are slow with a literal of this size.
asm(".pushsection .rodata\n"
    "assay_page_text: .incbin \"" ASSAY_PAGE_FILE
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden")))
const char kPageText[] asm("assay_page_text");  // NOLINT(*-c-arrays)

namespace assay::web {

std::string_view page() { return kPageText; }

std::string page_with(const std::string& data, bool has_several) {
  constexpr std::string_view kPlace = "<!--data-->";
  std::string html(page());
  return html.replace(html.find(kPlace), kPlace.size(),
                      (has_several ? R"(<template id="several"></template>)" : "") + data);
}

}  // namespace assay::web
