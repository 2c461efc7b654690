#!/usr/bin/env bash
# Builds everything, then measures it against each installed peer. See docs/performance.md, or -h.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/build.sh"
go -C "$root" build -o bin/benchmark ./scripts/benchmark
go -C "$root" build -o bin/chain ./mr/internal/e2e/chain
exec "$root/bin/benchmark" -bin "$root/bin" "$@"
