#!/usr/bin/env bash
# Runs every test: the Go tests, then scenarios on real processes. The race detector watches the Go tests, except
# those of formats and queries, which it slows tenfold. GOFLAGS=-race adds it to those, and to the processes.
# Arguments name the parts to run: go, or any scenario_ function below without that prefix.
set -uo pipefail
cd "$(dirname "$0")" || exit
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$work/bin:$PATH LC_ALL=C
texts=("$root"/main/*.txt)

run_go_tests() {
  local status=0 concurrent
  mapfile -t concurrent < <(go list ./... | grep -Ev '/mr/internal/(data|sql)(/|$)')
  go test -race -count 1 -parallel 4 -v "${concurrent[@]}" >"$work/go.log" 2>&1 || status=1
  go test -count 1 -parallel 4 -v ./mr/internal/{data,sql}/... >>"$work/go.log" 2>&1 || status=1
  # Of all that -v prints, keep the packages, the skips with their reasons, and the failures.
  awk -v failed=$status '/^=== [A-Z]+ /{ test = $3 } /^ +[a-z_]+\.go:[0-9]+: / { said[test] = $0; sub(/^[^ ]* +[^ ]+ /, "", said[test]) }
    /^ *--- SKIP/ { print "skipped " $3 ": " said[$3]; next }
    /^(ok|FAIL)/ || failed && !/^ *(=== |--- PASS|PASS$|\?)/' "$work/go.log"
  return $status
}

build() {
  go build -o "$work/bin/" ./cmd/... &&
    go build -o "$work/bin/mrsequential" ./main &&
    mr build -o "$work/wc.so" mrapps/wc &&
    mr build -o "$work/indexer.so" mrapps/indexer &&
    mr build -o "$work/drill.so" scripts/testdata/drill
}

# expect JOB keeps the sequential result, to compare with.
expect() {
  DRILL='' mrsequential "$work/$1.so" "${texts[@]}"
  sort mr-out-0 >expected
  rm mr-out-0
  test -s expected
}

compare() { sort mr-out* | cmp - expected; }

# run_job JOB WORKERS runs the job as the lab does, and checks the output as each process exits.
run_job() {
  local pids=() i
  expect "$1"
  { mrcoordinator "${texts[@]}" && compare; } &
  pids+=($!)
  for ((i = 0; i < $2; i++)); do
    # On a busy machine a tiny job may end before the last worker has started.
    { { mrworker "$work/$1.so" 2>"worker-$i.log" || grep 'no coordinator' "worker-$i.log"; } && compare; } &
    pids+=($!)
  done
  for i in "${pids[@]}"; do wait "$i"; done
}

scenario_wc() { run_job wc 3; }
scenario_indexer() { run_job indexer 3; }

scenario_parallel_maps() {
  DRILL=meet-map run_job drill 2
  ls -d met.*
}

scenario_parallel_reduces() {
  DRILL=meet-reduce run_job drill 2
  ls -d met.*
}

scenario_no_task_twice() {
  DRILL=count run_job drill 3
  local maps=(called-map.*) reduces=(called-reduce.*)
  test "${#maps[@]} ${#reduces[@]}" = "${#texts[@]} 2"
}

scenario_no_early_exit() { DRILL=slow run_job drill 3; }

scenario_crashes_and_stalls() {
  expect drill
  mrcoordinator -timeout 500ms "${texts[@]}" &
  local coordinator=$!
  for _ in 1 2 3; do
    while kill -0 $coordinator 2>/dev/null; do DRILL=unreliable mrworker -wait 100ms "$work/drill.so" || true; done &
  done
  wait $coordinator
  wait
  compare
  ls -d crashed-map stalled-map crashed-reduce stalled-reduce
}

scenario_chaos() { "$root/scripts/chaos.sh" 4 1; }

# run_scenario gives one a folder, a socket and a process group of its own, and two minutes.
run_scenario() {
  local dir=$work/$1 group watchdog status
  mkdir "$dir"
  set -m
  (
    set -e +m
    cd "$dir"
    export MR_SOCKET=$dir/socket GORACE="log_path=$dir/race atexit_sleep_ms=0"
    "scenario_$1"
  ) >"$dir.log" 2>&1 </dev/null &
  group=$!
  (sleep 120 && echo "it took more than two minutes" && kill -KILL -- -$group) >>"$dir.log" 2>&1 </dev/null &
  watchdog=$!
  set +m
  trap 'kill -KILL -- -$group -$watchdog; exit 130' INT TERM
  wait $group
  status=$?
  trap - INT TERM
  kill -- -$group -$watchdog 2>/dev/null
  wait $watchdog 2>/dev/null
  if cat "$dir"/race.* >>"$dir.log" 2>/dev/null || ((status != 0)); then
    cat "$dir.log"
    return 1
  fi
}

parts=("$@")
((${#parts[@]} > 0)) || parts=(go wc indexer parallel_maps parallel_reduces no_task_twice no_early_exit crashes_and_stalls chaos)
passed=0 failed=0
for part in "${parts[@]}"; do
  # Not called as a condition, which would switch off the scenarios' set -e.
  if [[ $part == go ]]; then
    run_go_tests
  else
    export MR_CACHE=$work/cache
    [[ -e $work/drill.so ]] || build || exit
    run_scenario "$part"
  fi
  case $? in
  0) echo "--- PASS: $part" && passed=$((passed + 1)) ;;
  *) echo "--- FAIL: $part" && failed=$((failed + 1)) ;;
  esac
done
if [[ -e $work/go.log ]]; then
  passed=$((passed + $(grep -c '^--- PASS' "$work/go.log")))
  failed=$((failed + $(grep -c '^--- FAIL' "$work/go.log")))
fi
echo "$passed passed, $failed failed, in $SECONDS s"
((failed == 0))
