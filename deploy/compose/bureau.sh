#!/usr/bin/env bash
# The partner: grants its table to the bank, and serves.
set -euo pipefail

bash /scripts/meet.sh bureau bank
cleave -C party dataset add histories /tables/bureau.csv --replace
cleave -C party grant bank histories --level guarded
exec cleaved party
