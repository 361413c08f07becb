#include "core/party/dataset_store.h"

#include "absl/time/clock.h"

#include "core/base/document.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/sources/reader.h"
#include "core/data/sources/remote.h"

namespace cleave {

DatasetStore DatasetStore::Unfiltered() const {
  DatasetStore store = *this;
  store.erasures_.reset();
  return store;
}

absl::StatusOr<Dataset> DatasetStore::ReadNew(const std::string& name,
                                              const DatasetSource& source) const {
  ABSL_RETURN_IF_ERROR(CheckName("dataset's name", name));
  if (!IsRemote(source.file)) return Dataset::Read(name, source.file, source.options, budget_);
  ABSL_RETURN_IF_ERROR(snapshots_.Renew(source));
  return snapshots_.Read(name, source, budget_, "");
}

absl::Status DatasetStore::Put(const std::string& name, const DatasetSource& source,
                               Replace replace) const {
  // The last path component is not resolved, so that a symbolic link to the latest export stays a
  // link.
  const Path whole = absolute(source.file.has_filename() ? source.file : source.file.parent_path());
  const std::string path =
      IsRemote(source.file) ? source.file : canonical(whole.parent_path()) / whole.filename();
  const std::string options = source.options.ToJson().dump();
  ABSL_ASSIGN_OR_RETURN(
      const auto others,
      database_.Run("SELECT file FROM datasets WHERE name = ? AND (file != ? OR options != ?)",
                    {name, path, options}));
  if (!others.empty() && replace == Replace::kNo) {
    return AlreadyExists("There is a dataset ", Quoted(name), " already (", others[0][0],
                         "). Choose another name, or add --replace, which keeps its grants.");
  }
  ABSL_RETURN_IF_ERROR(TrackIdRule(name));
  ABSL_RETURN_IF_ERROR(
      database_.Run("INSERT OR REPLACE INTO datasets VALUES (?, ?, ?)", {name, path, options})
          .status());
  return TrackIdRule(name);
}

absl::Status DatasetStore::TrackIdRule(const std::string& name) const {
  const absl::StatusOr<DatasetSource> source = Source(name);
  if (!source.ok()) return absl::IsNotFound(source.status()) ? absl::OkStatus() : source.status();
  const TableOptions& options = source->options;
  ABSL_ASSIGN_OR_RETURN(
      const auto written,
      database_.Run("INSERT INTO id_rules VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET rule = ?2, "
                    "changed = ?3 WHERE rule != ?2 RETURNING changed",
                    {name, Json::array({options.id, options.id_rule, options.id_key}).dump(),
                     absl::ToUnixMillis(absl::Now())}));
  if (written.empty() || written[0][0] == "0") return absl::OkStatus();
  return Erasures::NoteNewRule(database_, name);
}

absl::StatusOr<absl::Time> DatasetStore::IdRuleChanged(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const int64_t millis,
                        database_.Number("SELECT changed FROM id_rules WHERE dataset = ?", {name}));
  return absl::FromUnixMillis(millis);
}

absl::StatusOr<DatasetSource> DatasetStore::Source(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT file, options FROM datasets WHERE name = ?", {name}));
  if (rows.empty()) {
    return UnknownName(database_, "SELECT name FROM datasets", "dataset", name,
                       absl::StrCat("dataset add ", ShellWord(name), " FILE"));
  }
  ABSL_ASSIGN_OR_RETURN(TableOptions options, TableOptions::FromJson(Json::parse(rows[0][1])));
  return DatasetSource{rows[0][0], std::move(options)};
}

absl::StatusOr<std::map<std::string, DatasetSource>> DatasetStore::List() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT name FROM datasets"));
  std::map<std::string, DatasetSource> sources;
  for (const Database::Row& row : rows) {
    ABSL_ASSIGN_OR_RETURN(sources[row[0]], Source(row[0]));
  }
  return sources;
}

absl::Status DatasetStore::Remove(const std::string& name) const {
  ABSL_RETURN_IF_ERROR(Source(name).status());
  ABSL_RETURN_IF_ERROR(TrackIdRule(name));
  return database_.Run("DELETE FROM datasets WHERE name = ?", {name}).status();
}

std::string DatasetStore::StampOf(const DatasetSource& source) const {
  if (!IsRemote(source.file)) return TableStamp(source.file);
  // While a renewal is due, the stamp keeps changing, so that one that failed is tried again.
  const int64_t attempt =
      snapshots_.IsDue(source)
          ? (absl::Now() - absl::UnixEpoch()) / std::min(source.options.refresh, absl::Minutes(1))
          : 0;
  return absl::StrCat(source.file.string(), " ", absl::ToUnixNanos(snapshots_.TimeOf(source)), " ",
                      attempt);
}

absl::StatusOr<Dataset> DatasetStore::Read(const std::string& name,
                                           const std::string& job_id) const {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, Source(name));
  ABSL_ASSIGN_OR_RETURN(Dataset whole,
                        IsRemote(source.file)
                            ? snapshots_.Read(name, source, budget_, job_id)
                            : Dataset::Read(name, source.file, source.options, budget_));
  if (!erasures_) return whole;
  ABSL_ASSIGN_OR_RETURN(const Forgotten forgotten, erasures_->Of(name));
  if (forgotten.version() == 0) return whole;
  Dataset rest = whole.Without([&](int64_t row) { return forgotten.Has(whole, row); });
  if (!rest.rows_by_key().empty()) return rest;
  return WithPeerMessage(Invalid(source.file.string(), ": everyone in it has been forgotten."),
                         absl::StrCat("dataset ", Quoted(name), " has no ids."));
}

absl::StatusOr<Dataset> DatasetStore::ReadGranted(const Grant& grant,
                                                  const std::string& job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, Read(grant.dataset, job_id));
  return grant.columns.empty() ? dataset : dataset.Restrict(grant.columns);
}

}  // namespace cleave
