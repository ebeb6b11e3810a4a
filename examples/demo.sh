#!/usr/bin/env bash
# Java hands work to a stock Celery worker and a stock Laravel worker. `make demo` runs it with a throwaway Redis.
set -euo pipefail
cd "$(dirname "$0")/.."

state=$(mktemp -d)
worker=
clean_up() {
    [[ $? == 0 || ! -s $state/celery.log ]] || cat "$state/celery.log" >&2
    [[ -z $worker ]] || { kill "$worker" && wait "$worker"; } || true
    rm -rf "$state"
}
trap clean_up EXIT

heading() { printf '\n== %s\n' "$1"; }
run_java() { java --enable-native-access=ALL-UNNAMED -cp bindings-java/crossqueue/target/classes "examples/java/$1" "${@:2}"; }

echo "Building the Java library and its Rust core, which takes a few minutes the first time..."
mvn --batch-mode --quiet --file bindings-java/pom.xml --projects crossqueue compile

heading "Java calls a Celery worker (examples/java/CallCelery.java)"
"$LAB" celery 5.7 --broker "$LAB_REDIS_URL" --backend "$LAB_REDIS_URL" >"$state/celery.log" 2>&1 &
worker=$!
run_java CallCelery.java "$LAB_REDIS_URL" "$LAB_REDIS_URL"

heading "Java dispatches a Laravel job (examples/java/DispatchLaravel.java)"
run_java DispatchLaravel.java "$LAB_REDIS_URL"

heading "php artisan queue:work runs it"
"$LAB" artisan 10 --state "$state" queue:work --stop-when-empty --sleep=0
