#include "core/data/dataset.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/column_type.h"
#include "core/data/events/timeline.h"
#include "core/data/formats/csv.h"
#include "core/data/id_forms.h"
#include "core/data/names.h"
#include "core/data/sources/reader.h"

namespace cleave {
namespace {

absl::StatusOr<std::vector<size_t>> FindIdColumns(const Table& table, const TableOptions& options) {
  std::vector<size_t> ids;
  for (const std::string& name : options.id) {
    const std::optional<size_t> id = FindName(table.names(), name);
    if (!id) {
      return Invalid(table.path().string(), ": the header has no id column ", Quoted(name), ". ",
                     Suggestion(name, table.names()), " Name the id column with --id.");
    }
    if (std::ranges::count(ids, *id) > 0)
      return Invalid("--id: ", Quoted(name), " is given twice.");
    ids.push_back(*id);
  }
  return ids;
}

// Sorts stably, and returns whether any keys are equal. Each entry carries its key's first bytes,
// because looking up a key misses the processor's cache.
bool SortByKey(const Dataset& dataset, Rows& rows) {
  struct Entry {
    std::pair<uint64_t, uint64_t> start;
    int64_t row;
  };
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const int64_t row : rows) {
    const std::string_view key = dataset.Key(row);
    std::array<uint64_t, 2> start = {};
    std::memcpy(start.data(), key.data(), std::min(key.size(), sizeof start));
    entries.push_back({{be64toh(start[0]), be64toh(start[1])}, row});
  }
  const auto before = [&](const Entry& a, const Entry& b) {
    if (a.start != b.start) return a.start < b.start;
    return std::pair(dataset.Key(a.row), a.row) < std::pair(dataset.Key(b.row), b.row);
  };
  const auto middle = entries.begin() + std::ssize(entries) / 2;
  std::ranges::nth_element(entries, middle, before);
  auto lower = std::async(std::launch::async, [&] { std::sort(entries.begin(), middle, before); });
  std::sort(middle, entries.end(), before);
  lower.get();
  std::ranges::transform(entries, rows.begin(), &Entry::row);
  return entries.end() != std::ranges::adjacent_find(entries, [&](const Entry& a, const Entry& b) {
           return a.start == b.start && dataset.Key(a.row) == dataset.Key(b.row);
         });
}

}  // namespace

Dataset::Dataset(std::string name, Table ids, Table table)
    : name_(std::move(name)), ids_(std::move(ids)), table_(std::move(table)) {}

absl::StatusOr<Dataset> Dataset::Read(std::string name, const Path& path,
                                      const TableOptions& options, const MemoryBudget& budget,
                                      const Path& snapshot) {
  const std::string unreadable = absl::StrCat(
      "dataset ", Quoted(name), " cannot be read. Its owner can see why in its status or log.");
  const absl::StatusOr<IdRule> rule = IdRule::Parse(options.id_rule, options.id, options.id_key);
  if (!rule.ok()) return WithPeerMessage(rule.status(), unreadable);
  std::vector<std::string> notes;
  const absl::StatusOr<Table> table = ReadTable(path, options, budget, notes, snapshot);
  if (CauseOf(table.status()) == Cause::kOverLimit) {
    return WithPeerMessage(table.status(), absl::StrCat("dataset ", Quoted(name), ": ",
                                                        PeerMessage(table.status()).value_or("")));
  }
  if (!table.ok()) return WithPeerMessage(table.status(), unreadable);
  const absl::StatusOr<std::vector<size_t>> ids = FindIdColumns(*table, options);
  if (!ids.ok()) return WithPeerMessage(ids.status(), unreadable);
  std::vector<size_t> others(table->names().size());
  std::iota(others.begin(), others.end(), 0);
  for (const size_t id : *ids) std::erase(others, id);

  Dataset dataset(std::move(name), table->Select(*ids), table->Select(others));
  dataset.notes_ = std::move(notes);
  const absl::Status indexed = dataset.IndexRows(*rule, options);
  if (indexed.ok()) return dataset;
  return PeerMessage(indexed) ? indexed : WithPeerMessage(indexed, unreadable);
}

absl::StatusOr<bool> Dataset::InspectIds(const IdRule& rule) {
  bool restores = false;
  for (size_t part = 0; part < ids_.names().size(); ++part) {
    if (rule.Has(part, "exact")) continue;
    const Column column = ids_.column(part);
    const bool keeps_digits = rule.Has(part, "digits");
    std::optional<int64_t> restored;
    std::optional<int64_t> fraction;
    const std::optional<int64_t> rounded = column.Find([&](int64_t row, const Cell& cell) {
      if (std::ranges::all_of(cell.word, absl::ascii_isdigit)) return false;
      if (!restored && RestoredId(cell.word)) restored = row;
      if (keeps_digits && !fraction && absl::StrContains(cell.word, '.') &&
          ParseNumber(cell.word) && !RestoredId(cell.word))
        fraction = row;
      return IsRoundedId(cell.word);
    });
    if (rounded) {
      return Invalid(column
                         .BadCell(*rounded,
                                  "is an id that a spreadsheet has rounded. Export the ids again "
                                  "from their source, as text.")
                         .message());
    }
    const auto such = [&](int64_t row) {
      return absl::StrCat(Quoted(column[row].word), " (", column.Where(row), ")");
    };
    if (fraction)
      notes_.push_back(absl::StrCat("The step digits drops the decimal point of ids such as ",
                                    such(*fraction), ", which may then match other people."));
    if (!restored) continue;
    restores = true;
    const std::string id = RestoredId(column[*restored].word).value();
    notes_.push_back(absl::StrCat(
        "Ids such as ", such(*restored),
        id.empty() ? " are the hash of a blank, and count as blank" : " are read as " + Quoted(id),
        ". To keep them as they are written, add --id-rule exact."));
  }
  return restores;
}

absl::Status Dataset::IndexRows(const IdRule& rule, const TableOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const bool restores, InspectIds(rule));
  if (ids_.names().size() > 1 || !options.id_rule.empty() || restores) MakeKeys(rule);
  if (options.events.empty()) {
    SetAsideBlanks();
  } else {
    ABSL_ASSIGN_OR_RETURN(timeline_, Timeline::Of(*this, options, notes_));
    index_->rows_by_key = timeline_->first_rows();
  }
  if (rows_by_key().empty()) {
    return WithPeerMessage(
        Invalid(table_.path().string(), ": column ", Quoted(Listed(ids_.names())), " is empty",
                options.id_rule.empty() ? "" : " under the id rule",
                ". Name the id column with --id."),
        absl::StrCat("dataset ", Quoted(name_), " has no ids."));
  }
  const int64_t last = ids_.rows() - 1;
  const std::string last_id = absl::AsciiStrToLower(ids_.column(0)[last].word);
  if (last_id.starts_with("total") || last_id == "sum" || last_id == "grand total") {
    notes_.push_back(absl::StrCat("The last row (", table_.Where(last), ") has the id ",
                                  Quoted(Id(last)),
                                  ", and is read as a person. If it is a total, remove it."));
  }
  return SortByKey(*this, index_->rows_by_key) ? SettleRepeats(options.repeats) : absl::OkStatus();
}

Dataset Dataset::WithTable(std::span<const int64_t> rows, const Table& table) const {
  std::vector<size_t> positions(table.names().size());
  std::iota(positions.begin(), positions.end(), 0);
  const size_t ids = ids_.names().size();
  Dataset other(name_, table.Select(std::span(positions).first(ids)),
                table.Select(std::span(positions).subspan(ids)));
  Index& index = *other.index_;
  index.starts.push_back(0);
  for (const int64_t row : rows) index.starts.push_back(index.keys.append(Key(row)).size());
  index.rows_by_key.resize(rows.size());
  std::iota(index.rows_by_key.begin(), index.rows_by_key.end(), 0);
  index.many = true;
  const auto key = [&](int64_t row) { return other.Key(row); };
  if (!std::ranges::is_sorted(index.rows_by_key, {}, key))
    std::ranges::stable_sort(index.rows_by_key, {}, key);
  return other;
}

void Dataset::MakeKeys(const IdRule& rule) {
  Index& index = *index_;
  index.starts.reserve(ids_.rows() + 1);
  index.starts.push_back(0);
  for (int64_t row = 0; row < ids_.rows(); ++row) {
    bool blank = false;
    for (size_t part = 0; part < ids_.names().size(); ++part) {
      const std::string key = rule.Apply(part, ids_.column(part)[row].word);
      blank |= key.empty();
      if (part > 0) index.keys += '\0';
      index.keys += key;
    }
    if (blank) index.keys.resize(index.starts.back());
    index.starts.push_back(index.keys.size());
  }
}

void Dataset::SetAsideBlanks() {
  Index& index = *index_;
  index.rows_by_key.reserve(ids_.rows());
  for (int64_t row = 0; row < ids_.rows(); ++row) {
    if (!Key(row).empty()) index.rows_by_key.push_back(row);
  }
  index.blank_rows = ids_.rows() - std::ssize(index.rows_by_key);
  if (index.blank_rows > 0) {
    notes_.push_back(
        absl::StrCat("Left out for a blank id: ", Counted(index.blank_rows, "row"), "."));
  }
}

absl::Status Dataset::SettleRepeats(Repeats repeats) {
  index_->many = repeats == Repeats::kMany;
  if (index_->many) return absl::OkStatus();
  Rows& rows = index_->rows_by_key;
  Rows& dropped = index_->dropped_rows;
  std::pair<int64_t, int64_t> first = {0, table_.rows()};
  for (size_t i = 1; i < rows.size(); ++i) {
    if (Key(rows[i]) != Key(rows[i - 1])) continue;
    dropped.push_back(rows[repeats == Repeats::kLast ? i - 1 : i]);
    if (rows[i] < first.second) first = {rows[i - 1], rows[i]};
  }
  if (repeats == Repeats::kRefuse) {
    return WithPeerMessage(
        Invalid(
            table_.path().string(), ": ", table_.Where(first.second), ": the id ",
            Quoted(Id(first.second)), " is repeated from ", table_.Where(first.first), " (",
            Counted(std::ssize(dropped), "repeat"), " in column ", Quoted(Listed(ids_.names())),
            "). Keep one row for each id, or name other columns with --id. If the rows are dated "
            "events, ",
            "add --events TIME_COLUMN. Otherwise add --repeats first, last or, at a leader, many."),
        absl::StrCat("dataset ", Quoted(name_), " has repeated ids. It needs one row for each."));
  }
  std::ranges::sort(dropped);
  std::erase_if(rows, [&](int64_t row) { return std::ranges::binary_search(dropped, row); });
  notes_.push_back(absl::StrCat("Left out for a repeated id: ", Counted(std::ssize(dropped), "row"),
                                ", from ", table_.Where(dropped[0]), " on."));
  for (size_t i = 0; i < table_.names().size(); ++i) {
    if (InferType(table_.column(i)) != ColumnType::kDate) continue;
    notes_.push_back(absl::StrCat(
        "The row that --repeats keeps may be from after a label's date, which would flatter a "
        "model. If ",
        "the rows are events, use --events=", ShellWord(table_.names()[i]), " in its place."));
    break;
  }
  return absl::OkStatus();
}

std::vector<std::string_view> Dataset::Keys(std::span<const int64_t> rows) const {
  if (index_->starts.empty()) return ids_.column(0).Words(rows);
  std::vector<std::string_view> keys(rows.size());
  std::ranges::transform(rows, keys.begin(), [&](int64_t row) { return Key(row); });
  for (const std::string_view key : keys) __builtin_prefetch(key.data());
  return keys;
}

std::span<const int64_t> Dataset::RowsOf(std::string_view key) const {
  return std::ranges::equal_range(rows_by_key(), key, {}, [&](int64_t row) { return Key(row); });
}

std::string Dataset::Id(int64_t row) const {
  std::vector<std::string> parts(ids_.names().size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = ids_.column(i)[row].word;
  return parts.size() == 1 ? parts[0] : CsvCells(parts);
}

Digest Dataset::Fingerprint() const {
  const auto bytes = [](auto values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  };
  const Digest digest = Hash({AsChars(ids_.Fingerprint()), AsChars(table_.Fingerprint()),
                              index_->keys, bytes(std::span(rows_by_key()))});
  if (!timeline_) return digest;
  // A grant may leave the times out of table().
  const TableOptions& options = timeline_->options();
  return Hash({AsChars(digest), bytes(timeline_->events()), bytes(std::span(options.windows)),
               absl::StrJoin(options.statistics, " ")});
}

Rows Dataset::OnePerKey(const Rows& rows) const {
  Rows firsts;
  std::ranges::unique_copy(rows, std::back_inserter(firsts),
                           [&](int64_t a, int64_t b) { return SameId(a, b); });
  return firsts;
}

std::vector<std::pair<std::string, int64_t>> Dataset::KeyShapes() const {
  constexpr size_t kMostShapes = 5;
  absl::flat_hash_map<std::string, int64_t> counts;
  for (const int64_t row : rows_by_key()) ++counts[IdShape(Key(row))];
  std::vector<std::pair<std::string, int64_t>> shapes(counts.begin(), counts.end());
  std::ranges::sort(shapes, {}, [](const auto& shape) {
    return std::pair<int64_t, std::string_view>(-shape.second, shape.first);
  });
  shapes.resize(std::min(shapes.size(), kMostShapes));
  return shapes;
}

std::string Dataset::KeyShapesText() const {
  if (const std::string_view hash = rows_by_key().empty() ? "" : HashLike(Key(rows_by_key()[0]));
      !hash.empty()) {
    return absl::StrCat("The ids here look like ", hash,
                        " hashes, so every party has to hash its ids ",
                        "in the same way, as --id-rule sha256 or hmac does.");
  }
  const auto rows = static_cast<double>(rows_by_key().size());
  const auto share = [&](std::string* out, const std::pair<std::string, int64_t>& shape) {
    absl::StrAppendFormat(out, "%s (%.3g%%)", Quoted(shape.first),
                          100 * static_cast<double>(shape.second) / rows);
  };
  return absl::StrCat("The ids here look like ", absl::StrJoin(KeyShapes(), ", ", share),
                      ", where 9 is a digit, 0 a leading zero and A or a a letter.");
}

absl::StatusOr<size_t> Dataset::Find(std::string_view column, std::string_view place) const {
  if (const std::optional<size_t> found = FindName(table_.names(), column)) return *found;
  const std::string complaint =
      FindName(ids_.names(), column)
          ? absl::StrCat(" has ", Quoted(column), " as its id column. Name another column.")
          : absl::StrCat(" has no column ", Quoted(column), ". ",
                         Suggestion(column, table_.names()));
  return WithPeerMessage(Invalid(place, ": ", table_.path().string(), complaint),
                         absl::StrCat(place, ": dataset ", Quoted(name_), complaint));
}

absl::StatusOr<std::vector<size_t>> Dataset::FindAll(std::string_view columns,
                                                     std::string_view place) const {
  std::vector<size_t> found = FindNames(table_.names(), columns);
  if (found.empty()) return Find(columns, place).status();
  return found;
}

Dataset Dataset::Restrict(std::span<const std::string> columns) const {
  std::vector<size_t> kept;
  for (size_t i = 0; i < table_.names().size(); ++i) {
    if (std::ranges::find(columns, table_.names()[i]) != columns.end()) kept.push_back(i);
  }
  Dataset restricted = *this;
  restricted.table_ = table_.Select(kept);
  return restricted;
}

Dataset Dataset::Without(const std::function<bool(int64_t row)>& forgotten) const {
  Rows unwanted;
  for (const int64_t row : rows_by_key()) {
    if (forgotten(row)) std::ranges::copy(RowsOf(Key(row)), std::back_inserter(unwanted));
  }
  if (unwanted.empty()) return *this;
  std::ranges::sort(unwanted);
  Dataset rest = *this;
  rest.index_ = std::make_shared<Index>(*index_);
  rest.index_->forgotten_rows =
      static_cast<int64_t>(std::erase_if(rest.index_->rows_by_key, [&](int64_t row) {
        return std::ranges::binary_search(unwanted, row);
      }));
  rest.notes_.push_back(
      absl::StrCat("Left out as forgotten: ", Counted(rest.forgotten_rows(), "row"), "."));
  return rest;
}

}  // namespace cleave
