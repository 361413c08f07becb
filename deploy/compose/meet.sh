#!/usr/bin/env bash
# meet.sh NAME PEER [OPTION...]
# Makes the party NAME with those options of `init`, unless it exists, and exchanges cards with PEER.
set -euo pipefail
name=$1 peer=$2

[[ -e party/party.yaml ]] || cleave init party --name "$name" "${@:3}"

cp party/card.yaml "/cards/$name.part"
mv "/cards/$name.part" "/cards/$name.yaml"
until [[ -e /cards/$peer.yaml ]]; do sleep 0.2; done
cleave -C party trust "/cards/$peer.yaml"
