// The targets that read an owner's files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

// Every row that is read is used or counted, and every cell can be looked at.
std::vector<std::string> TableSeeds();
absl::Status RunTable(std::string_view input);

// The same for the XML parts of a workbook, which it puts in a sound archive.
std::vector<std::string> WorkbookSeeds();
absl::Status RunWorkbook(std::string_view input);

// A table of events that is read can be summarised.
std::vector<std::string> EventSeeds();
absl::Status RunEvents(std::string_view input);

// party.yaml, a card, a table's options and a source's URL. It is OK if the input is any of those.
std::vector<std::string> SettingsSeeds();
absl::Status RunSettings(std::string_view input);

}  // namespace cleave
