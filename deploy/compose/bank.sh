#!/usr/bin/env bash
# The leader: trains the credit job unless it has done so before, deploys it, and keeps serving.
set -euo pipefail

await_bureau() {
  local answer
  until answer=$(cleave -C party check /jobs/credit.yaml 2>&1); do
    ((SECONDS < 120)) || { echo "$answer" >&2 && return 1; }
    sleep 1
  done
}

train_and_score() {
  await_bureau
  # The bureau may have put new addresses on its card since this container started.
  cleave -C party trust /cards/bureau.yaml >/dev/null
  if [[ -e model ]]; then
    echo "The model $(<model) is still there."
  else
    cleave -C party train /jobs/credit.yaml >model.part
    mv model.part model
  fi
  cleave -C party status "$(<model)"
  cleave -C party predict "$(<model)" -o scores.csv
  if [[ $(cleave -C party deploy) != *credit@production* ]]; then
    cleave -C party deploy "$(<model)" --as credit@production
  fi
  echo "Both parties keep running until you stop them."
}

bash /scripts/meet.sh bank bureau
cleave -C party dataset add loans /tables/bank.csv --replace

cleaved party &
daemon=$!
trap 'kill "$daemon"; wait "$daemon"; exit $?' TERM INT
# In the background, because a trap waits for a command in the foreground.
train_and_score &
wait $!
wait "$daemon"
