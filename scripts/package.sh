#!/usr/bin/env bash
# Writes a release archive and its checksum to dist/, or to the folder given. With GOOS or
# GOARCH set it cross-compiles, and the archive has no plugins: such binaries cannot load any.
set -euo pipefail
dist=${1:-$(dirname "$0")/../dist}
mkdir -p "$dist"
dist=$(cd "$dist" && pwd)
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

version=$(sed -n 's/^const version = "\(.*\)"$/\1/p' mr/cli/cli.go)
platform=$(go env GOOS)-$(go env GOARCH)
name=mapreduce-${version:?}-$platform

go build -trimpath -o "$stage/$name/bin/" ./cmd/...
if [[ $platform == "$(go env GOHOSTOS)-$(go env GOHOSTARCH)" && $(go env CGO_ENABLED) == 1 ]]; then
  plugins=$stage/$name/libexec/mapreduce-$version
  mkdir -p "$plugins"
  for example in mrapps/*/; do
    "$stage/$name/bin/mr" build -o "$plugins/$(basename "$example").so" "$example"
  done
fi
cp -R README.md docs "$stage/$name/"
# With the module's source, a program can import the library or the driver from the archive.
tar -cf - --exclude '*_test.go' --exclude testdata --exclude e2e go.mod cmd mr mrapps | tar -xf - -C "$stage/$name"

tar -C "$stage" -czf "$dist/$name.tar.gz" "$name"
cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum "$name.tar.gz"; else shasum -a 256 "$name.tar.gz"; fi >"$name.tar.gz.sha256"
echo "$dist/$name.tar.gz"
