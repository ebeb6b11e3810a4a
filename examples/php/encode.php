<?php

// Makes and checks messages with no connection, for a program that has a broker client of its own.

declare(strict_types=1);

use Crossqueue\CeleryEncoder;
use Crossqueue\Envelope;
use Crossqueue\InvalidMessageException;
use Crossqueue\Task;

$plan = (new CeleryEncoder(transport: 'redis'))->encode(new Task('tasks.add', [2, 3], queue: 'math'));
foreach ($plan->steps() as $step) {
    echo "{$step['step']} to the {$step['end']} of {$step['key']}\n";
}

$envelope = Envelope::decode($plan->body());
echo $envelope->name(), json_encode($envelope->args()), "\n";

try {
    Envelope::validate('{"job":"App\\\\Jobs\\\\Gateway@handle","data":{}}', transport: 'redis');
} catch (InvalidMessageException $fault) {
    echo $fault->getMessage(), "\n";
}
