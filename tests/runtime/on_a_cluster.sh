# Runs in a network namespace that has only loopback: PYTHON DATA OUT
set -eu
python=$1 data=$2 out=$3
ip link set lo up
trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
scheduler=tcp://127.0.0.1:8786
"$python" -m distributed.cli.dask_scheduler --host 127.0.0.1 --no-dashboard 2>"$out/log" &
worker() { exec "$python" -m distributed.cli.dask_worker $scheduler --nthreads 1 --no-nanny --no-dashboard 2>>"$out/log"; }
worker &
victim=$!
"$python" -m experiments.sweep --scheduler $scheduler --data "$data" --out "$out" --preset paper \
  --epochs 1 --seeds 0,1,2 --vectors learned --vectors gone.txt &
sweep=$!
until ls "$out"/runs/*.json >/dev/null 2>&1; do kill -0 $sweep; sleep 0.02; done
kill -9 $victim
worker &
wait $sweep
