// The tables that one person hands to a command on behalf of each party.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/job/job.h"

namespace cleave {

using ByPartyName = std::map<std::string, std::string>;

// INVALID_ARGUMENT: `option` gave a value for a party that the job does not have.
absl::Status CheckPartyNames(std::string_view option, const ByPartyName& given, const Job& job,
                             std::string_view job_file);

struct PartyTables {
  absl::Status CheckParties(const Job& job, std::string_view job_file) const;

  const std::string& IdColumn(const std::string& party) const {
    return id_columns.contains(party) ? id_columns.at(party) : default_id_column;
  }

  ByPartyName files;
  ByPartyName id_columns;
  std::string default_id_column = "id";
};

}  // namespace cleave
