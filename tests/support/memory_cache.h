// A party's alignments, within one process.
#pragma once

#include <map>
#include <optional>

#include "core/align/align.h"

namespace cleave {

struct MemoryCache : AlignmentCache {
  absl::StatusOr<std::optional<v1::KeptAlignment>> Find(const Digest& key) override {
    return kept.contains(key) ? std::optional(kept.at(key)) : std::nullopt;
  }
  absl::Status Keep(const Digest& key, const v1::KeptAlignment& alignment) override {
    kept[key] = alignment;
    return absl::OkStatus();
  }

  std::map<Digest, v1::KeptAlignment> kept;
};

}  // namespace cleave
