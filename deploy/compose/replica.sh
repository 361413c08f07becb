#!/usr/bin/env bash
# A replica of either party. It needs only its settings, and the key that its primary makes.
set -euo pipefail

[[ -d party ]] || mkdir -m 700 party
sh /settings.sh party "$DEFAULTS" "$SETTINGS" "$REPLICATION"
until [[ -s /replication/key ]]; do sleep 0.2; done
exec cleaved party
