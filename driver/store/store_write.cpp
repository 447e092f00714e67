#include <fmt/format.h>

#include "driver/store/columns.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

// The key of a table that has one row.
struct OnlyRow {
  std::int64_t one = 1;
};
void for_each_field(Is<OnlyRow> auto& row, auto&& visit) { visit("one", row.one); }

// The row consists of the fields of all the records.
template <class... Records>
void replace(sql::Database& db, const char* table, const Records&... records) {
  columns::Writer row;
  (row("", records), ...);
  static const std::string shape =
      fmt::format("({}) VALUES ({})", join({columns::names<Records>()...}, ", "),
                  join(Strings(row.cells().size(), "?"), ", "));
  db.run(fmt::format("REPLACE INTO {} {}", table, shape), row.cells());
}

void write(sql::Database& db, const PointChange& change) {
  const auto [trial, repeat] = change.run;
  if (change.erase_all)
    db.run("DELETE FROM points WHERE trial = ? AND repeat = ?", {trial, repeat});
  if (change.moved_from)
    db.run("UPDATE points SET repeat = ? WHERE trial = ? AND repeat = ?",
           {repeat, trial, change.moved_from->repeat});
  if (!change.erased_metric.empty())
    db.run("DELETE FROM points WHERE trial = ? AND repeat = ? AND name = ?",
           {trial, repeat, change.erased_metric});
  for (const Point& point : change.points) {
    if (point.supersedes_from) {
      db.run(
          "DELETE FROM points WHERE trial = ? AND repeat = ? AND rank = ? AND name = ? AND step >= "
          "?",
          {trial, repeat, change.rank, point.name, point.supersedes_from});
    }
    // A NaN, which is NULL here, is not counted when a number replaces it. See MetricHistory.
    db.run(R"sql(
        INSERT INTO points VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, 0) ON CONFLICT DO UPDATE SET
          replaced_count = replaced_count + (?7 AND value IS NOT NULL),
          replaced_total = replaced_total + iif(?7, coalesce(value, 0), 0), value = ?6)sql",
           {trial, repeat, change.rank, point.name, point.step, point.value,
            point.role == PointRole::Report});
  }
}

}  // namespace

void Store::commit(const Changes& changes, const StudyIdentity* identity,
                   const Revision* revision) {
  db_->transact([&] {
    if (identity != nullptr) replace(*db_, "identity", OnlyRow{}, *identity);
    if (revision != nullptr) replace(*db_, "revisions", *revision);
    replace(*db_, "progress", OnlyRow{}, changes.progress);
    for (const Trial& trial : changes.trials) {
      replace(*db_, "trials", trial);
      for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat)
        replace(*db_, "runs", id, trial.runs[id.repeat]);
    }
    for (const Attempt& attempt : changes.attempts) replace(*db_, "attempts", attempt);
    for (const Executor& executor : changes.executors) replace(*db_, "executors", executor);
    for (const PointChange& change : changes.points) write(*db_, change);
  });
}

}  // namespace assay
