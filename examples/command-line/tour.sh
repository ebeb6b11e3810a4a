#!/bin/sh
# Needs CELERY_BROKER_URL and CELERY_RESULT_BACKEND on Redis, and a Celery worker with tasks.add.
set -eu
cd "$(dirname "$0")"

crossqueue celery send tasks.add --args '[2, 3]' --wait 10
id=$(crossqueue celery send tasks.add --args '[2, 3]' --kwargs '{"scale": 10}')
crossqueue celery result "$id" --wait 10
crossqueue laravel send 'App\Jobs\SendInvoice' --data '{"orderId": 42}' --prefix shop-database-

crossqueue celery send --file tasks.jsonl
crossqueue laravel send 'App\Jobs\SendInvoice' --file jobs.jsonl --prefix shop-database-

crossqueue doctor
crossqueue peek default --limit 1
crossqueue peek default --json | crossqueue check -
redis-cli -u "$CELERY_BROKER_URL" lindex shop-database-queues:default 0 | crossqueue check -
