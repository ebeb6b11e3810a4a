<?php

// One web request. The query string says what it does.

declare(strict_types=1);

use Crossqueue\Task;

$celery = new Crossqueue\Celery($_GET['broker'], defaultQueue: $_GET['queue']);
$large = str_repeat('x', 4_000_000);
$exhausts = new class implements JsonSerializable {
    public function jsonSerialize(): string
    {
        return str_repeat('x', 1 << 30);
    }
};
$failsThenExhausts = static fn() => new class implements JsonSerializable {
    public function jsonSerialize(): array
    {
        return [
            "\xff",
            new class {
                public function __destruct()
                {
                    echo str_repeat('x', 1 << 30);
                }
            },
        ];
    }
};

echo
    match ($_GET['do']) {
        'send' => $celery->send(new Task('a'))->id(),
        'die-encoding' => $celery->send(new Task('a', [$large, $exhausts]))->id(),
        'die-freeing' => $celery->send(new Task('a', [$large, $failsThenExhausts()]))->id(),
        'die-decoding' => count(
            Crossqueue\Envelope::decode(
                '{"job":"A@b","data":["' . $large . '"' . str_repeat(',{"key":1}', 60_000) . ']}',
            )->data(),
        ),
        'measure' => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096,
    }
;
