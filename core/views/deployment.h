// Formats a deployment (the model and datasets behind an alias) as text and JSON.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

std::string DeploymentText(const v1::Deployment& deployment);
Json DeploymentJson(const v1::Deployment& deployment);

}  // namespace cleave
