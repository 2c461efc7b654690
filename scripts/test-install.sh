#!/usr/bin/env bash
# Installs the last commit in both ways, deletes the source, and runs jobs in an unrelated
# folder. Then cross-compiles it. Slow, since each kind of build compiles Go's library anew.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "file://$(cd "$(dirname "$0")/.." && pwd)" "$work/clone"
export MR_CACHE=$work/cache

cd "$work/clone"
GOBIN=$work/installed/bin go install ./cmd/...
archive=$(scripts/package.sh "$work/dist")
CGO_ENABLED=0 go build -o "$work/static/" ./cmd/mr
for platform in linux/arm64 darwin/arm64; do
  GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 go build -o "$work/cross/" ./cmd/...
done
mkdir "$work/elsewhere" "$work/unpacked"
cp mrapps/classicwc/classicwc.go "$work/elsewhere/plain.go"
sed 's|^type KeyValue.*|type KeyValue = mr.KeyValue|; s|^import (|import ("6.5840/mr"|' mrapps/classicwc/classicwc.go >"$work/elsewhere/lab.go"
printf '%s\n' 'package main' 'import "strings"' 'type Word struct{ Text string }' 'func Combine(a, b int) int { return a + b }' \
  'func Map(_, line string, emit func(Word, int)) { for _, w := range strings.Fields(line) { emit(Word{w}, 1) } }' >"$work/elsewhere/typed.go"

# A program of another module embeds the library, and needs neither cgo nor the source once it is built.
mkdir "$work/program"
cp "$work/elsewhere/typed.go" "$work/program"
cd "$work/program"
printf '%s\n' 'package main' 'import ("context"; "os"; "mapreduce/mr")' 'func main() {' 'job := mr.NewJob(Map)' 'job.Combine = Combine' \
  'if _, err := mr.Run(context.Background(), job, mr.Options{Inputs: os.Args[1:], Overwrite: true, Stdout: os.Stdout}); err != nil { panic(err) } }' >main.go
go mod init program 2>/dev/null
go mod edit -require=mapreduce@v0.0.0 -replace=mapreduce="$work/clone"
CGO_ENABLED=0 go build -o "$work/static/" .

cd "$work/dist"
rm -rf "$work/clone"
sha256sum -c ./*.sha256
tar -xzf "$archive" -C "$work/unpacked" --strip-components 1

cd "$work/elsewhere"
grep -q 6.5840/mr lab.go
echo "to go or not to go" >words
printf '%s\n' "go 2" "not 1" "or 1" "to 2" >expected
for install in installed unpacked; do
  for job in plain.go lab.go typed.go wc; do
    "$work/$install/bin/mr" run -quiet -overwrite -stdout "$job" words | cmp - expected
  done
done
# The archive's examples need neither Go nor a cache.
env PATH='' MR_CACHE="$work/empty" "$work/unpacked/bin/mr" run -quiet -overwrite -stdout wc words | cmp - expected
env PATH='' "$work/static/program" words | cmp - expected
# A query needs no cgo either.
printf 'n\n0.1\n0.2\n' >table.csv
env PATH='' "$work/static/mr" sql "select sum(n) total" table.csv | cmp - <(printf 'total\n0.3\n')
echo "both installs run jobs, the library and a query need no cgo, and both cross-builds compile"
