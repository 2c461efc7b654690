#!/usr/bin/env bash
# Installs the last commit from its git URL and from its archive, deletes the source, and runs jobs, queries and
# programs in an unrelated folder. Also cross-compiles it. Slow, since each kind of build compiles Go's library anew.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "file://$(cd "$(dirname "$0")/.." && pwd)" "$work/clone"
export MR_CACHE=$work/cache

cd "$work/clone"
GOBIN=$work/installed/bin go install ./cmd/...
archive=$(scripts/package.sh "$work/dist")
CGO_ENABLED=0 go build -trimpath -o "$work/static/" ./cmd/mr
for platform in linux/arm64 darwin/arm64; do
  GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 go build -o "$work/cross/" ./cmd/...
done
mkdir "$work/elsewhere" "$work/unpacked"
cp mrapps/classicwc/classicwc.go "$work/elsewhere/plain.go"
sed 's|^type KeyValue.*|type KeyValue = mr.KeyValue|; s|^import (|import ("6.5840/mr"|' mrapps/classicwc/classicwc.go >"$work/elsewhere/lab.go"
printf '%s\n' 'package main' 'import "strings"' 'type Word struct{ Text string }' 'func Combine(a, b int) int { return a + b }' \
  'func Map(_, line string, emit func(Word, int)) { for _, w := range strings.Fields(line) { emit(Word{w}, 1) } }' >"$work/elsewhere/typed.go"

(cd "$work/dist" && sha256sum -c ./*.sha256)
tar -xzf "$archive" -C "$work/unpacked" --strip-components 1

# Two programs of another module use the library and the driver. Once built, they need neither cgo nor the source.
mkdir -p "$work/programs/job" "$work/programs/query"
cd "$work/programs"
cp "$work/elsewhere/typed.go" job/
cat >job/main.go <<'GO'
package main

import (
	"context"
	"log"
	"os"

	"mapreduce/mr"
)

func main() {
	job := mr.NewJob(Map)
	job.Combine = Combine
	options := mr.Options{Inputs: os.Args[1:], Overwrite: true, Stdout: os.Stdout}
	if _, err := mr.Run(context.Background(), job, options); err != nil {
		log.Fatal(err)
	}
}
GO
cat >query/main.go <<'GO'
package main

import (
	"database/sql"
	"fmt"
	"log"

	_ "mapreduce/mr/sqldriver"
)

func main() {
	db, err := sql.Open("mr", "workers=2&table=orders=orders.parquet")
	if err != nil {
		log.Fatal(err)
	}
	const query = "select sum(net) from orders join 'people.csv' using (id) where name = ?"
	var total float64
	if err := db.QueryRow(query, "Ada").Scan(&total); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
}
GO
go mod init programs 2>/dev/null
build_programs() { # SOURCE INSTALL
  go mod edit -require=mapreduce@v0.0.0 -replace=mapreduce="$work/$1"
  CGO_ENABLED=0 go build -trimpath -o "$work/$2/bin/" ./job ./query
}
build_programs clone installed
build_programs unpacked unpacked
rm -rf "$work/clone" "$work/unpacked/"{go.mod,cmd,mr,mrapps}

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

# Nor does a query or a program need them.
printf '%s\n' id,net 1,0.1 2,5 1,0.2 >orders.csv
printf '%s\n' id,name 1,Ada 2,Bo >people.csv
printf '%s\n' name,total Ada,0.3 Bo,5 >totals
join="select name, sum(net) total from orders join people using (id) group by name order by name"
for mr in "$work/installed/bin/mr" "$work/unpacked/bin/mr" "$work/static/mr"; do
  rm -f orders.parquet
  env PATH='' "$mr" sql -quiet "select *" orders.csv -o orders.parquet
  [[ $(head -c 4 orders.parquet) == PAR1 ]]
  for orders in orders.csv orders.parquet; do
    env PATH='' "$mr" sql "$join" "$orders" people.csv | cmp - totals
  done
done
for install in installed unpacked; do
  env PATH='' "$work/$install/bin/job" words | cmp - expected
  env PATH='' "$work/$install/bin/query" | cmp - <(echo 0.3)
done
echo "both installs run jobs, joins, Parquet, the library and the driver, and both cross-builds compile"
