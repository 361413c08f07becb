#include "core/party/dataset_store.h"

#include "core/base/document.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::StatusOr<Dataset> DatasetStore::ReadNew(const std::string& name,
                                              const DatasetSource& source) const {
  ABSL_RETURN_IF_ERROR(CheckName("dataset's name", name));
  return Dataset::Read(name, source.file, source.options, budget_);
}

absl::Status DatasetStore::Put(const std::string& name, const DatasetSource& source,
                               Replace replace) const {
  // The last path component is not resolved, so that a symbolic link to the latest export stays a
  // link.
  const Path whole = absolute(source.file.has_filename() ? source.file : source.file.parent_path());
  const std::string path = canonical(whole.parent_path()) / whole.filename();
  const std::string options = source.options.ToJson().dump();
  ABSL_ASSIGN_OR_RETURN(
      const auto others,
      database_.Run("SELECT file FROM datasets WHERE name = ? AND (file != ? OR options != ?)",
                    {name, path, options}));
  if (!others.empty() && replace == Replace::kNo) {
    return AlreadyExists("There is a dataset ", Quoted(name), " already (", others[0][0],
                         "). Choose another name, or add --replace, which keeps its grants.");
  }
  return database_.Run("INSERT OR REPLACE INTO datasets VALUES (?, ?, ?)", {name, path, options})
      .status();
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

absl::StatusOr<Dataset> DatasetStore::Read(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, Source(name));
  return Dataset::Read(name, source.file, source.options, budget_);
}

absl::StatusOr<Dataset> DatasetStore::ReadGranted(const Grant& grant) const {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, Read(grant.dataset));
  return grant.columns.empty() ? dataset : dataset.Restrict(grant.columns);
}

}  // namespace cleave
