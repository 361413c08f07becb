// The datasets that the owner has registered. Only a path or a URL, and the options for reading it,
// are stored.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/data/dataset.h"
#include "core/party/grant.h"
#include "core/party/ledgers/erasures.h"
#include "core/party/named.h"
#include "core/party/snapshots.h"

namespace cleave {

class DatasetStore {
 public:
  // Tables are read within `budget`. `folder` is the party's. With `erasures`, Read and ReadGranted
  // leave out the people who are forgotten.
  DatasetStore(Database& database, MemoryBudget budget, const Path& folder = {},
               std::optional<Erasures> erasures = std::nullopt)
      : database_(database),
        budget_(std::move(budget)),
        snapshots_(folder),
        erasures_(std::move(erasures)) {}

  // This store, but it reads tables as their files have them.
  DatasetStore Unfiltered() const;

  // Reads a table that is about to be registered as `name`, and checks that name.
  absl::StatusOr<Dataset> ReadNew(const std::string& name, const DatasetSource& source) const;
  // ALREADY_EXISTS: the name is registered with another file or other options, and `replace` is
  // kNo.
  absl::Status Put(const std::string& name, const DatasetSource& source, Replace replace) const;

  // This and the calls below return NOT_FOUND for an unknown name, with the command that would add
  // it.
  absl::StatusOr<DatasetSource> Source(const std::string& name) const;
  absl::Status Remove(const std::string& name) const;
  // Reads the dataset's file as it is now. For a remote source, that is as in Snapshots::Read.
  absl::StatusOr<Dataset> Read(const std::string& name, const std::string& job_id = "") const;
  // The grant's dataset, with only the granted columns.
  absl::StatusOr<Dataset> ReadGranted(const Grant& grant, const std::string& job_id = "") const;

  // When the dataset's id columns or id rule last changed. Keys from before then mean other ids.
  absl::StatusOr<absl::Time> IdRuleChanged(const std::string& name) const;

  // By name.
  absl::StatusOr<std::map<std::string, DatasetSource>> List() const;

  // A string that changes when Read may give another table.
  std::string StampOf(const DatasetSource& source) const;

  const Snapshots& snapshots() const { return snapshots_; }

 private:
  // Call it before and after a registration changes.
  absl::Status TrackIdRule(const std::string& name) const;

  Database& database_;
  MemoryBudget budget_;
  Snapshots snapshots_;
  std::optional<Erasures> erasures_;
};

}  // namespace cleave
