#include "common/wire/codec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <msgpack.hpp>
#include <span>
#include <tuple>

#include "common/base/overloaded.hpp"

namespace assay {
namespace {

constexpr std::size_t kDeepestMessage = 80;
constexpr std::size_t kLongestArray = 200'000;

template <class Type, class Record>
concept Is = std::same_as<std::remove_const_t<Type>, Record>;

// Each record's fields, in the order in which they travel. Changing one needs a new version.
// Report and Finish lie in spool files, where every earlier version of them must still be read.
// clang-format off
auto fields(Is<ProcessIdentity> auto& r) { return std::tie(r.host, r.boot, r.pid_space, r.pid, r.start_ticks); }
auto fields(Is<Capacity> auto& r) { return std::tie(r.cpus, r.memory_bytes, r.gpus); }
auto fields(Is<Resources> auto& r) {
  return std::tie(r.cpus, r.memory_bytes, r.gpus, r.is_distributed, r.ranks, r.lead_rank,
                  r.averages_ranks, r.tf_roles);
}
auto fields(Is<Point> auto& r) { return std::tie(r.name, r.step, r.value, r.supersedes_from); }
auto fields(Is<ConfigPiece> auto& r) { return std::tie(r.text, r.parameter); }
auto fields(Is<CommandSpec> auto& r) {
  return std::tie(r.words, r.resume_words, r.env, r.work_dir, r.booleans, r.parameters, r.spellings,
                  r.kind, r.recycle, r.forks, r.varies_seed, r.config_file, r.config, r.datasets);
}
auto fields(Is<MetricsSpec> auto& r) {
  return std::tie(r.names, r.step, r.patterns, r.bare_number, r.files, r.writes_events, r.objectives);
}
auto fields(Is<Reduction> auto& r) { return std::tie(r.operation, r.is_absolute); }
auto fields(Is<HealthRule> auto& r) {
  return std::tie(r.symptom, r.metric, r.training, r.reduction, r.from_step, r.patience, r.margin,
                  r.direction, r.above, r.below, r.silence);
}
auto fields(Is<EvaluateSpec> auto& r) { return std::tie(r.words, r.globs, r.every, r.skips_to_latest, r.settle, r.timeout); }
auto fields(Is<StopOrder> auto& r) { return std::tie(r.reason, r.step, r.value, r.threshold); }
auto fields(Is<RunSpec> auto& r) {
  return std::tie(r.attempt, r.trial, r.number, r.seed, r.params, r.command, r.metrics, r.folder,
                  r.earlier_folders, r.failed_attempt, r.parent_folder, r.budget, r.timeout, r.seconds_so_far, r.grace,
                  r.resources, r.rank, r.local_slots, r.rules, r.evaluate, r.last_steps, r.next_decision);
}
auto fields(Is<Outcome> auto& r) {
  return std::tie(r.ending, r.detail, r.seconds, r.names_seen, r.warnings, r.owns_metrics_csv,
                  r.has_checkpoints, r.code, r.alarm);
}
auto fields(Is<Register> auto& r) { return std::tie(r.name, r.process, r.slots, r.attempts, r.capacity); }
auto fields(Is<Heartbeat> auto& r) { return std::tie(r.attempts); }
auto fields(Is<Report> auto& r) { return std::tie(r.attempt, r.sequence, r.points, r.port, r.frees_slot); }
auto fields(Is<Finish> auto& r) { return std::tie(r.attempt, r.sequence, r.outcome, r.points); }
auto fields(Is<Leave> auto& r) { return std::tie(r.gone); }
auto fields(Is<Welcome> auto& r) { return std::tie(r.executor, r.heartbeat, r.driver_timeout); }
auto fields(Is<Assign> auto& r) { return std::tie(r.slot, r.after, r.run); }
auto fields(Is<Stop> auto& r) { return std::tie(r.attempt, r.reason); }
auto fields(Is<Ack> auto& r) { return std::tie(r.attempt, r.sequence, r.verdict, r.next_decision); }
auto fields(Is<Shutdown> auto& r) { return std::tie(r.reason, r.may_rejoin); }
auto fields(Is<Request> auto& r) { return std::tie(r.verb, r.trials, r.executor, r.values); }
auto fields(Is<Reply> auto& r) { return std::tie(r.ok, r.text, r.trials); }
auto fields(Is<Proceed> auto& r) { return std::tie(r.attempt, r.peers); }
auto fields(Is<Hail> auto& /*r*/) { return std::tie(); }
auto fields(Is<FileRequest> auto& r) { return std::tie(r.verb, r.path, r.offset, r.bytes, r.executor, r.attempt, r.id); }
auto fields(Is<FileReply> auto& r) { return std::tie(r.id, r.failure, r.bytes, r.files); }
// clang-format on

template <class Type>
concept HasFields = requires(Type& record) { fields(record); };

class Writer {
 public:
  std::string bytes() const { return {buffer_.data(), buffer_.size()}; }

  template <class... Items>
  void array(const Items&... items) {
    packer_.pack_array(sizeof...(Items));
    (write(items), ...);
  }

 private:
  template <class Type>
  void write(const Type& item) {
    if constexpr (HasFields<Type>) {
      std::apply([&](const auto&... each) { array(each...); }, fields(item));
    } else if constexpr (std::is_enum_v<Type>) {
      packer_.pack(static_cast<int>(item));
    } else {
      packer_.pack(item);
    }
  }

  // The library's own packing turns 1.0 into an integer, which a parameter must not become.
  void write(double number) {
    const auto bits = std::bit_cast<std::uint64_t>(number);
    std::array<char, 9> bytes{'\xcb'};
    for (std::size_t at = 1; at < bytes.size(); ++at) {
      bytes.at(at) = static_cast<char>(bits >> (64 - 8 * at));
    }
    buffer_.write(bytes.data(), bytes.size());
  }

  void write(std::monostate /*null*/) { packer_.pack_nil(); }
  void write(Duration duration) { packer_.pack(duration.count()); }

  template <class Item>
  void write(const std::optional<Item>& item) {
    item ? write(*item) : write(std::monostate());
  }

  template <class Item>
  void write(const std::vector<Item>& items) {
    packer_.pack_array(items.size());
    for (const Item& item : items) write(item);
  }

  template <class Entries>
  void write_map(const Entries& entries) {
    packer_.pack_map(entries.size());
    for (const auto& [name, value] : entries) {
      write(name);
      write(value);
    }
  }

  void write(const TextMap& entries) { write_map(entries); }
  void write(const Map& entries) { write_map(entries); }
  void write(const Value& value) {
    std::visit([&](const auto& held) { write(held); }, value.data());
  }

  msgpack::sbuffer buffer_{1024};
  msgpack::packer<msgpack::sbuffer> packer_{buffer_};
};

void require(bool condition, const char* problem) {
  if (!condition) throw MalformedMessage(problem);
}

std::span<const msgpack::object> items_of(const msgpack::object& from) {
  require(from.type == msgpack::type::ARRAY, "an array was expected");
  return {from.via.array.ptr, from.via.array.size};
}

std::span<const msgpack::object_kv> entries_of(const msgpack::object& from) {
  require(from.type == msgpack::type::MAP, "a map was expected");
  return {from.via.map.ptr, from.via.map.size};
}

struct Reader {
  template <class Type>
  static void read(const msgpack::object& from, Type& into) {
    if constexpr (HasFields<Type>) {
      const auto items = items_of(from);
      require(items.size() == std::tuple_size_v<decltype(fields(into))>, "wrong number of fields");
      [[maybe_unused]] std::size_t next = 0;
      std::apply([&](auto&... each) { (read(items[next++], each), ...); }, fields(into));
    } else if constexpr (std::is_enum_v<Type>) {
      require(from.as<std::size_t>() < names_of(into).size(), "unknown enumerator");
      into = static_cast<Type>(from.as<int>());
    } else {
      from.convert(into);
    }
  }

  static void read(const msgpack::object& from, Duration& into) {
    into = Duration(from.as<std::int64_t>());
    require(into >= Duration(0) && into <= std::chrono::years(100), "a duration is out of range");
  }

  template <class Item>
  static void read(const msgpack::object& from, std::optional<Item>& into) {
    if (!from.is_nil()) read(from, into.emplace());
  }

  template <class Item>
  static void read(const msgpack::object& from, std::vector<Item>& into) {
    for (const msgpack::object& item : items_of(from)) read(item, into.emplace_back());
  }

  static void read(const msgpack::object& from, TextMap& into) {
    for (const auto& entry : entries_of(from)) read(entry.val, into[entry.key.as<std::string>()]);
  }

  static void read(const msgpack::object& from, Map& into) {
    for (const auto& entry : entries_of(from)) {
      read(entry.val, into.emplace_back(Field{entry.key.as<std::string>(), {}}).value);
    }
  }

  template <class Type>
  static Type get(const msgpack::object& from) {
    Type into{};
    read(from, into);
    return into;
  }

  static void read(const msgpack::object& from, Value& into) {
    switch (from.type) {
      case msgpack::type::NIL: break;
      case msgpack::type::BOOLEAN: into = get<bool>(from); break;
      case msgpack::type::FLOAT32:
      case msgpack::type::FLOAT64: into = get<double>(from); break;
      case msgpack::type::STR: into = get<std::string>(from); break;
      case msgpack::type::ARRAY: into = get<List>(from); break;
      case msgpack::type::MAP: into = get<Map>(from); break;
      default: into = get<std::int64_t>(from);
    }
  }

  template <std::size_t Kind = 0>
  static Body body(std::size_t kind, const msgpack::object& from) {
    if constexpr (Kind < std::variant_size_v<Body>) {
      if (kind == Kind) return get<std::variant_alternative_t<Kind, Body>>(from);
      return body<Kind + 1>(kind, from);
    } else {
      throw MalformedMessage("unknown kind of message");
    }
  }
};

// An executor's name becomes a file name.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 128 && !name.starts_with('.') &&
         std::ranges::all_of(name, [](char c) { return is_word_char(c) || is_one_of(c, ".-"); });
}

void validate(const std::vector<Point>& points) {
  for (const Point& point : points) {
    require(std::isfinite(point.step) && std::isfinite(point.supersedes_from.value_or(0)),
            "a step is not finite");
  }
}

// What the state machines take for granted.
void validate(const Body& body) {
  std::visit(
      Overloaded{
          [](const Register& hello) {
            require(is_plain_name(hello.name), "the executor's name is not plain");
            require(hello.slots >= 0 && hello.slots <= kMostSlots, "slots are out of range");
          },
          [](const Report& report) { validate(report.points); },
          [](const Finish& finish) {
            validate(finish.points);
            require(finish.outcome.ending != Ending::Open, "an outcome has no ending");
            require(std::isfinite(finish.outcome.seconds), "a time is not finite");
          },
          [](const Welcome& welcome) { require(welcome.heartbeat.count() > 0, "no heartbeat"); },
          [](const auto&) {},
      },
      body);
}

Message decode_next(std::string_view bytes, std::size_t& offset, std::int64_t oldest) try {
  // Without limits, a length field that lies would decide how much is allocated.
  const std::size_t most = std::min(bytes.size() - offset, kLongestArray);
  const msgpack::unpack_limit limit(most, most, bytes.size(), 0, 0, kDeepestMessage);
  const auto handle = msgpack::unpack(bytes.data(), bytes.size(), offset, nullptr, nullptr, limit);
  const auto parts = items_of(handle.get());
  require(!parts.empty(), "it is empty");
  if (const auto version = parts[0].as<std::int64_t>();
      version < oldest || version > kProtocolVersion) {
    throw WrongVersion(version);
  }
  require(parts.size() == 5, "wrong number of fields");
  Message message{parts[1].as<Epoch>(), parts[2].as<std::int64_t>(),
                  Reader::body(parts[3].as<std::size_t>(), parts[4])};
  validate(message.body);
  return message;
} catch (const msgpack::unpack_error& failure) {
  throw MalformedMessage(fmt::format("it is not valid msgpack ({})", failure.what()));
} catch (const msgpack::type_error&) {
  throw MalformedMessage("a field has the wrong type");
}

}  // namespace

WrongVersion::WrongVersion(std::int64_t version)
    : MalformedMessage(fmt::format("the peer speaks protocol version {} and this side version {}. "
                                   "Use assay and assay-executor from the same release",
                                   version, kProtocolVersion)) {}

std::string encode(const Message& message) {
  Writer writer;
  std::visit(
      [&](const auto& body) {
        writer.array(kProtocolVersion, message.epoch, message.commits, message.body.index(), body);
      },
      message.body);
  return writer.bytes();
}

Message decode(std::string_view bytes) {
  if (bytes.size() > kLargestMessageBytes) {
    throw MalformedMessage(fmt::format("it is oversized: {} bytes, and the limit is {}",
                                       bytes.size(), kLargestMessageBytes));
  }
  std::size_t offset = 0;
  Message message = decode_next(bytes, offset, kProtocolVersion);
  require(offset == bytes.size(), "bytes follow its end");
  return message;
}

std::vector<Message> decode_all(std::string_view bytes) {
  std::vector<Message> messages;
  try {
    for (std::size_t offset = 0; offset < bytes.size();) {
      messages.push_back(decode_next(bytes, offset, 1));
    }
  } catch (const MalformedMessage&) {  // NOLINT(bugprone-empty-catch): what came before stands.
  }
  return messages;
}

}  // namespace assay
