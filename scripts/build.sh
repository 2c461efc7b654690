#!/usr/bin/env bash
# Builds the commands, mrsequential and the example plugins into bin/, or into the folder given.
set -euo pipefail
out=${1:-$(dirname "$0")/../bin}
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")/.."

go build -o "$out/" ./cmd/...
go build -o "$out/mrsequential" ./main
for example in mrapps/*/; do
  "$out/mr" build -o "$out/$(basename "$example").so" "$example"
done
