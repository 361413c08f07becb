// What this release can do beyond protocol version 1. Each party names its features in the
// handshake, and sends only what its peer has named. To extend the protocol, add a row here.
#pragma once

#include <string_view>

namespace cleave {

struct ProtocolFeature {
  std::string_view name;
  // What is lost with a peer that lacks it. `doctor` shows this.
  std::string_view without;
};

inline constexpr ProtocolFeature kFailureCauses = {
    "failure-causes", "when a job stops on its side, `status` here cannot name the cause"};

inline constexpr ProtocolFeature kAutomaticModels = {
    "automatic-models", "it can only be a partner in jobs with written networks"};

inline constexpr ProtocolFeature kColumnReasons = {"column-reasons",
                                                   "a score's reasons cannot name its columns"};

inline constexpr ProtocolFeature kGrantLevels = {
    "grant-levels", "it can give only open grants, and cannot use a sealed one"};

inline constexpr ProtocolFeature kRefit = {"refit",
                                           "it cannot be a partner in a job with train.refit"};

inline constexpr ProtocolFeature kEvents = {"events",
                                            "it can neither hold nor use a table of events"};

inline constexpr ProtocolFeature kDrift = {
    "drift", "the leader is not told when the partner's data has drifted"};

inline constexpr ProtocolFeature kOtIntersection = {
    "ot-intersection", "aligning a million ids with it takes minutes, not seconds"};

inline constexpr ProtocolFeature kOverlapCounts = {"overlap-counts",
                                                   "it cannot take part in `align --count-only`"};

inline constexpr ProtocolFeature kPrivateLookups = {"private-lookups",
                                                    "it cannot take part in `deploy --private`"};

inline constexpr ProtocolFeature kJobPurposes = {"job-purposes",
                                                 "its owner is not shown a job's purpose"};

inline constexpr ProtocolFeature kProtocolFeatures[] = {
    kFailureCauses, kAutomaticModels, kColumnReasons, kGrantLevels,    kRefit,      kEvents,
    kDrift,         kOtIntersection,  kOverlapCounts, kPrivateLookups, kJobPurposes};

}  // namespace cleave
