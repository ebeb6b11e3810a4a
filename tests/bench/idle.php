<?php

// Uses a client and a consumer on each broker, then idles until its input closes. Arguments: a queue, the brokers.

declare(strict_types=1);

$open = [];
foreach (array_slice($argv, 2) as $broker) {
    $celery = new Crossqueue\Celery(broker: $broker, defaultQueue: $argv[1]);
    $consumer = new Crossqueue\Consumer(broker: $broker, queue: $argv[1]);
    $open[] = [$celery, $consumer, $celery->send(new Crossqueue\Task('tasks.bench'))];
    $consumer->receive(60)->ack();
}
echo "ready\n";
fgets(STDIN);
