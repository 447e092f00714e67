// Documents from and to YAML text. yaml-cpp's own tree is not used: it would keep repeated keys
// silently, and walk an alias bomb for ever.
#include <fmt/format.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "common/base/text.hpp"
#include "driver/config/document.hpp"

namespace assay::config {
namespace {

using Kind = Node::Kind;

std::string too_deep() {
  return fmt::format("it is nested more than {} levels deep. Flatten it", kDeepestNesting);
}

class Builder : public YAML::EventHandler {
 public:
  Builder(Place source, bool has_lines) : source_(std::move(source)), has_lines_(has_lines) {
    root_.place = source_;
  }

  Node take_root() { return std::move(root_); }

  Place place_of(const YAML::Mark& mark) const {
    return has_lines_
               ? Place{source_.source, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1}
               : source_;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.place = place_of(mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end())
      place_of(mark).fail("this alias refers to a node that contains it. Remove it");
    for (const Node& child : target->second.children)
      charge_tree(child, place_of(mark), open_.size() + 1);
    Node copy = target->second;
    copy.place = place_of(mark);
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (text.find('\0') != std::string::npos)
      place_of(mark).fail("text cannot hold a NUL character. Remove it");
    check_tag(mark, tag);
    add({.kind = Kind::Scalar,
         .place = place_of(mark),
         .text = text,
         .quoted = tag == "!" || tag.ends_with(":str")},
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Sequence, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Mapping, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;           // Whose value comes next.
    std::map<std::string, int> lines;  // Of the keys so far.
    std::vector<Node> merged;          // Through `<<`.
  };

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    const std::string_view name = std::string_view(tag).substr(tag.rfind(':') + 1);
    if (is_listed(name, {"", "?", "!", "str", "int", "float", "bool", "seq", "map"})) return;
    place_of(mark).fail(fmt::format("the tag {} means nothing here. Remove it, or quote the text",
                                    printable(tag, 60)));
  }

  void charge(const Node& node, const Place& place) {
    text_bytes_ += node.text.size() + node.key.size();
    if (++nodes_ <= kMostNodes && text_bytes_ <= kMostTextBytes) return;
    place.fail(
        fmt::format("with its aliases expanded, the file is too large: the limits are {} values "
                    "and {} MiB of text. Use fewer aliases or shorter lists",
                    kMostNodes, kMostTextBytes >> 20));
  }

  void charge_tree(const Node& node, const Place& place, std::size_t depth) {
    if (depth > kDeepestNesting) place.fail(too_deep());
    charge(node, place);
    for (const Node& child : node.children) charge_tree(child, place, depth + 1);
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    if (open_.size() >= kDeepestNesting) place_of(mark).fail(too_deep());
    open_.push_back({{.kind = kind, .place = place_of(mark)}, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& entry : done.merged) {
      if (done.lines.emplace(entry.key, 0).second) done.node.children.push_back(std::move(entry));
    }
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    charge(node, node.place);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.is(Kind::Null)) return;
      if (!root_.is(Kind::Null))
        node.fail("a second document starts here. Keep one study to a file");
      root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.is(Kind::Sequence)) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *std::exchange(parent.key, {}), std::move(node));
    } else if (node.is(Kind::Scalar)) {
      parent.key = std::move(node);
    } else {
      node.fail(
          "a key must be text. If this is a value that starts with a brace, put it in quotes");
    }
  }

  static void add_entry(Open& parent, const Node& key, Node value) {
    if (key.text == "<<" && !key.quoted) return merge(parent, std::move(value));
    if (const auto [earlier, is_new] = parent.lines.emplace(key.text, key.place.line); !is_new) {
      key.fail(fmt::format("the key '{}' is repeated: it is also on line {}. Keep one of the two",
                           printable(key.text, 60), earlier->second));
    }
    value.key = key.text;
    value.place = key.place;
    parent.node.children.push_back(std::move(value));
  }

  static void merge(Open& parent, Node source) {
    if (source.kind < Kind::Sequence)
      source.fail("`<<` merges mappings only. Give it an alias of one");
    for (Node& child : source.children) {
      source.is(Kind::Sequence) ? merge(parent, std::move(child))
                                : parent.merged.push_back(std::move(child));
    }
  }

  Place source_;
  bool has_lines_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t nodes_ = 0;
  std::size_t text_bytes_ = 0;
};

// yaml-cpp scans a whole run of brackets before it reports the first.
void check_brackets(std::string_view text, const Builder& builder) {
  constexpr std::size_t kAbsurdDepth = 1000;
  YAML::Mark mark;
  std::size_t depth = 0;
  for (const char c : text) {
    if (c == '\n') ++mark.line;
    if (is_one_of(c, "[{") && ++depth > kAbsurdDepth) builder.place_of(mark).fail(too_deep());
    if (is_one_of(c, "]}") && depth > 0) --depth;
  }
}

YAML::Mark last_odd_quote(std::string_view text) {
  YAML::Mark mark;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view code = line.substr(0, line.find('#'));
    if (std::ranges::count(code, '"') % 2 == 1 || std::ranges::count(code, '\'') % 2 == 1)
      mark.line = number;
    ++number;
  }
  return mark;
}

std::string fix_for(std::string_view text, const YAML::Mark& mark, std::string_view problem) {
  const auto lines = split(text, '\n');
  const std::string_view line =
      mark.line >= 0 && mark.line < std::ssize(lines) ? lines[mark.line] : "";
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t"))
    return "Indent with spaces, not tabs";
  if (contains(line, "\xc2\xa0")) return "The line has a no-break space: type it again";
  if (contains(problem, "escape")) return "Use single quotes around text with backslashes";
  if (contains(problem, "flow"))
    return "Close each [ and { on or before this line, and quote text that holds , [ ] { or }";
  return "Check the indentation, and quote text that holds ': ' or starts with a brace or a quote";
}

void emit(YAML::Emitter& out, const Node& node, int depth) {
  if (node.is(Kind::Null)) {
    out << YAML::Null;
  } else if (node.is(Kind::Scalar)) {
    out << (node.quoted ? YAML::DoubleQuoted : YAML::Auto) << node.text;
  } else {
    const bool is_mapping = node.is(Kind::Mapping);
    out << (depth >= 2 || !is_mapping ? YAML::Flow : YAML::Block)
        << (is_mapping ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children) {
      if (is_mapping) out << YAML::Key << child.key << YAML::Value;
      emit(out, child, depth + 1);
    }
    out << (is_mapping ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

Node parse_document(const std::string& text, const std::string& source, bool has_lines) {
  Builder builder(Place::in(source), has_lines);
  check_brackets(text, builder);
  try {
    // yaml-cpp takes an unclosed quote for closed if the text ends in a newline.
    std::istringstream stream(text + "\n#");
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& failure) {
    if (failure.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      builder.place_of(last_odd_quote(text)).fail("a quote is never closed. Add the closing one");
    }
    YAML::Mark mark = failure.mark;
    mark.line = std::min(mark.line, static_cast<int>(std::ranges::count(text, '\n')));
    builder.place_of(mark).fail(fmt::format("this is not valid YAML: {}. {}",
                                            printable(failure.msg),
                                            fix_for(text, failure.mark, failure.msg)));
  }
  return builder.take_root();
}

std::string write_document(const Node& document) {
  YAML::Emitter out;
  emit(out, document, 0);
  return std::string(out.c_str()) + "\n";
}

}  // namespace assay::config
