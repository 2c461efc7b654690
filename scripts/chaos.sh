#!/usr/bin/env bash
# Runs a job again and again while its workers are killed and frozen and its coordinator
# is killed, and requires the bytes of a run with no faults each time. The seed picks the
# faults; their timing against the job is the machine's.
#
#   scripts/build.sh && PATH=$PWD/bin:$PATH scripts/chaos.sh [RUNS [FIRST_SEED]]
set -euo pipefail
runs=${1:-100} first_seed=${2:-1}
work=$(mktemp -d)
cd "$work"
export MR_SOCKET=$work/socket TMPDIR=$work
coordinator='' workers=() resumed=0

stop_all() {
  local pid
  for pid in $(jobs -rp) $(jobs -sp); do kill -KILL "$pid" || true; done
  wait
  workers=()
} 2>/dev/null
trap 'stop_all; rm -rf "$work"' EXIT

# The job writes each key's values in input order, so a record that is lost, repeated or moved shows.
mr build -o job.so sort
awk 'BEGIN { srand(1); for (i = 0; i < 300000; i++) print "key" int(rand() * 5000), i }' >input
options=(-split 100K -reduces 12 -timeout 150ms)
for sorted in false true; do mr run -quiet "${options[@]}" -sorted=$sorted -o "expected-$sorted" job.so input; done

alive() { kill -0 "$1" 2>/dev/null; }

start_coordinator() {
  if ((supervised)); then
    mr run "${options[@]}" -sorted="$sorted" -o out -overwrite -workers 3 -memory 64K job.so input 2>>log &
  else
    mrcoordinator "${options[@]}" -sorted="$sorted" -o out input 2>>log &
  fi
  coordinator=$!
}

# find_workers also replaces the dead, where mr run does not.
find_workers() {
  local i
  if ((supervised)); then
    read -ra workers <<<"$(pgrep -d ' ' -P "$coordinator" || true)"
    return
  fi
  for i in 0 1 2; do
    if ! alive "${workers[i]:-none}"; then
      mrworker -memory 64K job.so 2>>log &
      workers[i]=$!
    fi
  done
}

declare -A struck=([KILL]=0 [STOP]=0 [CONT]=0 [coordinator]=0)

strike() {
  local faults=(KILL KILL KILL STOP STOP CONT coordinator coordinator)
  local fault=${faults[RANDOM % 8]} victim=${workers[RANDOM % 3]:-none}
  if [[ $fault == coordinator ]]; then
    kill -KILL "$coordinator" || return 0
    wait "$coordinator" || true
    start_coordinator
  else
    kill "-$fault" "$victim" || return 0
  fi
  struck[$fault]=$((struck[$fault] + 1))
}

for ((seed = first_seed; seed < first_seed + runs; seed++)); do
  RANDOM=$seed supervised=$((seed % 2)) sorted=false
  ((seed / 2 % 2 == 0)) || sorted=true
  rm -rf out log
  start_coordinator
  faults_left=$((4 + RANDOM % 12)) deadline=$((SECONDS + 60))
  while alive "$coordinator" && ((SECONDS < deadline)); do
    find_workers
    sleep "0.0$((10 + RANDOM % 50))"
    if ((faults_left-- > 0)); then
      strike
    elif ((${#workers[@]} > 0)); then
      kill -CONT "${workers[0]}" || true # One worker that moves must be enough.
    fi
  done 2>/dev/null # The shell tells of each death there.
  if alive "$coordinator" || ! wait "$coordinator" || ! diff -rq -x .mr-job -x _SUCCESS "expected-$sorted" out || [[ ! -s out/_SUCCESS ]]; then
    cat log
    echo "seed $seed did not give the right result" >&2
    exit 1
  fi
  stop_all
  resumed=$((resumed + $(grep -c "^resuming" log || true)))
done
echo "$runs runs gave the right bytes, through ${struck[KILL]} killed workers, ${struck[STOP]} frozen ones and ${struck[coordinator]} killed coordinators, with $resumed resumptions"
# A few runs may by chance lack one kind.
((struck[KILL] + struck[STOP] + struck[coordinator] > 0 && (runs < 20 || struck[KILL] * struck[STOP] * resumed > 0)))
