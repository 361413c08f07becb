#!/bin/sh
# prepare.sh NAME
# Runs before each start of the daemon. Makes the party's folder on a new volume, then gives it the
# release's settings and the Secret's identity. Peers, grants and models stay as they are.
set -eu

[ -e /data/party/party.yaml ] || cleave init /data/party --name "$1"
cat /settings/party.yaml >/data/party/party.yaml
cleave -C /data/party certificate --key /identity/tls.key --certificate /identity/tls.crt
