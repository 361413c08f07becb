// The datasets that the owner has registered. Only a path and the options for reading it are
// stored.
#pragma once

#include <string>
#include <utility>

#include "core/data/dataset.h"
#include "core/party/grant.h"
#include "core/party/named.h"

namespace cleave {

struct DatasetSource {
  // A file or a folder.
  Path file;
  TableOptions options;
};

class DatasetStore {
 public:
  // Tables are read within `budget`.
  DatasetStore(Database& database, MemoryBudget budget)
      : database_(database), budget_(std::move(budget)) {}

  // Reads a table that is about to be registered as `name`, and checks that name.
  absl::StatusOr<Dataset> ReadNew(const std::string& name, const DatasetSource& source) const;
  // ALREADY_EXISTS: the name is registered with another file or other options, and `replace` is
  // kNo.
  absl::Status Put(const std::string& name, const DatasetSource& source, Replace replace) const;

  // This and the calls below return NOT_FOUND for an unknown name, with the command that would add
  // it.
  absl::StatusOr<DatasetSource> Source(const std::string& name) const;
  // Reads the dataset's file as it is now.
  absl::StatusOr<Dataset> Read(const std::string& name) const;
  // The grant's dataset, with only the granted columns.
  absl::StatusOr<Dataset> ReadGranted(const Grant& grant) const;

 private:
  Database& database_;
  MemoryBudget budget_;
};

}  // namespace cleave
