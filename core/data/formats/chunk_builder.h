// Turns one column's text and numbers into the cells of one block.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/table.h"

namespace cleave {

// What a column's numbers say about their decimal mark.
struct MarkEvidence {
  // `first_row` is that of the other's block.
  void Add(const MarkEvidence& other, int64_t first_row);

  // Numbers that can only be read with that mark, such as 1.5 and 1,5.
  int64_t point = 0;
  int64_t comma = 0;
  // Those that can be read with either, to different values: 1.234 and 1,234.
  int64_t either = 0;
  bool either_has_comma = false;
  std::string first_either;
  int64_t first_either_row = 0;
};

struct CellRules {
  // For a number that can be read with either.
  char mark = '.';
  // Whether a number with the other mark is a word.
  bool strict = false;
  // For ids: every cell keeps its word, and nothing else.
  bool keeps_words = false;
  std::span<const std::string> gaps;
};

class ChunkBuilder {
 public:
  ChunkBuilder(const CellRules& rules, int64_t rows);

  // Each of these adds a row. A column takes only one kind. NaN is a gap.
  void AddText(std::string_view utf8);
  void AddList(std::span<const double> numbers);
  // Gives all the rows at once, in place of those.
  void SetNumbers(std::vector<double> numbers);

  bool keeps_words() const { return rules_.keeps_words; }
  // Without its name.
  const ColumnFacts& facts() const { return facts_; }
  const MarkEvidence& evidence() const { return evidence_; }

  // Copies the cells to `memory`, which has bytes() bytes and is aligned for doubles.
  size_t bytes() const;
  Chunk CopyTo(std::byte* memory) const;

 private:
  // Takes note of a number, and returns it as it is stored.
  double Admit(double number);
  void AddCell(double number, std::string_view word);
  void AddUnusualText(std::string_view text);
  size_t number_bytes() const;

  CellRules rules_;
  std::vector<double> numbers_;
  bool any_number_ = false;
  bool needs_doubles_ = false;
  // Empty until there is a word or a list.
  std::vector<uint32_t> starts_;
  std::string words_;
  ColumnFacts facts_;
  MarkEvidence evidence_;
};

}  // namespace cleave
