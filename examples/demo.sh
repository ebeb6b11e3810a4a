#!/usr/bin/env bash
# Java hands work to a stock Celery worker and a stock Laravel worker; then Laravel takes other producers' messages.
# `make demo` runs it with a throwaway Redis.
set -euo pipefail
cd "$(dirname "$0")/.."

state=$(mktemp -d)
workers=()
clean_up() {
    [[ $? == 0 || ! -s $state/celery.log ]] || cat "$state/celery.log" >&2
    for worker in "${workers[@]}"; do { kill "$worker" && wait "$worker"; } || true; done
    rm -rf "$state"
}
trap clean_up EXIT

heading() { printf '\n== %s\n' "$1"; }
run_java() { java --enable-native-access=ALL-UNNAMED -cp bindings-java/crossqueue/target/classes "examples/java/$1" "${@:2}"; }

echo "Building the Java library and its Rust core, which takes a few minutes the first time..."
mvn --batch-mode --quiet --file bindings-java/pom.xml --projects crossqueue compile

heading "Java calls a Celery worker (examples/java/CallCelery.java)"
"$LAB" celery 5.7 --broker "$LAB_REDIS_URL" --backend "$LAB_REDIS_URL" >"$state/celery.log" 2>&1 &
workers+=($!)
run_java CallCelery.java "$LAB_REDIS_URL" "$LAB_REDIS_URL"

heading "Java dispatches a Laravel job (examples/java/DispatchLaravel.java)"
run_java DispatchLaravel.java "$LAB_REDIS_URL"

heading "php artisan queue:work runs it"
"$LAB" artisan 10 --state "$state" queue:work --stop-when-empty --sleep=0

echo
echo "Building the PHP extension, which takes a few minutes the first time..."
LAB_EXTENSION_8_2=$("$LAB" extension 8.2)
export LAB_EXTENSION_8_2 CROSSQUEUE_URL=$LAB_REDIS_URL
inbox=("$LAB" artisan 10 --state "$state" --crossqueue queue:work inbox)

heading "Laravel takes a plain JSON message, through the crossqueue driver"
message='{"kind": "orders.import", "order_id": 43, "carrier": "courier"}'
echo "RPUSH shop-database-queues:orders $message"
redis-cli -u "$LAB_REDIS_URL" RPUSH shop-database-queues:orders "$message" >/dev/null
"${inbox[@]}" --stop-when-empty --sleep=0

heading "Laravel answers Python's .get() (examples/laravel-as-celery/client.py)"
"${inbox[@]}" --sleep=0.1 --quiet &
workers+=($!)
"$LAB" python 5.7 examples/laravel-as-celery/client.py "$LAB_REDIS_URL"
