#!/bin/sh
# prepare.sh NAME [--replica] [--reset]
# Runs before each start of a daemon. Makes its folder on a new volume, then gives it the release's
# settings and, at the primary, the Secret's identity. Peers, grants and models stay as they are.
set -eu
name=$1
shift
party=/data/party

apply() { sh /settings/settings.sh "$@"; }

if [ "${1:-}" = --replica ]; then
  shift
  [ -d $party ] || mkdir -m 700 $party
  apply "$@" $party "$(cat /settings/replica.yaml)"
  exit
fi

if [ ! -e $party/party.yaml ]; then
  cleave init $party --name "$name"
  cp $party/party.yaml $party/party.yaml.applied
elif [ ! -e $party/party.yaml.applied ]; then
  # Version 0.1 of the chart set these keys, and kept no record.
  while IFS= read -r line; do
    case $line in name:* | log:* | listen:* | advertise:* | metrics:*) echo "$line" ;; esac
  done <$party/party.yaml >$party/party.yaml.applied
fi
apply "$@" $party "$(cat /settings/party.yaml)"

# Only a Secret that has changed replaces the identity, or a restart would undo a rotation. Either
# way, the card gets the current addresses.
secret=$(cat /identity/tls.crt)
if [ -e $party/certificate.applied ] && [ "$secret" = "$(cat $party/certificate.applied)" ]; then
  cleave -C $party certificate --key $party/key.pem --certificate $party/certificate.pem
else
  cleave -C $party certificate --key /identity/tls.key --certificate /identity/tls.crt
  echo "$secret" >$party/certificate.applied
fi
