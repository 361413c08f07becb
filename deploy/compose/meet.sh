#!/usr/bin/env bash
# meet.sh NAME PEER
# Makes the party NAME unless it exists, gives it its settings, and exchanges cards with PEER.
set -euo pipefail
name=$1 peer=$2

if [[ ! -e party/party.yaml ]]; then
  cleave init party --name "$name"
  # Nobody chose these keys, so replacing them loses no edit.
  cp party/party.yaml party/party.yaml.applied
fi
sh /settings.sh party "$DEFAULTS" "$SETTINGS" "${REPLICATION:-}"
# Keeps the identity, and puts the current addresses on the card.
cleave -C party certificate --key party/key.pem --certificate party/certificate.pem >/dev/null

cp party/card.yaml "/cards/$name.part"
mv "/cards/$name.part" "/cards/$name.yaml"
until [[ -e /cards/$peer.yaml ]]; do sleep 0.2; done
cleave -C party trust "/cards/$peer.yaml"
