<?php

declare(strict_types=1);

namespace App;

use Illuminate\Support\Facades\Event;
use Illuminate\Support\ServiceProvider;
use Lab\Recorder;

/** Records the worker's events, and reads a payload as packages such as Telescope do. */
final class EventsProvider extends ServiceProvider
{
    public function boot(): void
    {
        // @mago-expect lint:no-ini-set
        ini_set('memory_limit', config('test.memory_limit', '256M'));
        if (config('test.quiet')) {
            return;
        }
        foreach (['JobProcessing', 'JobProcessed', 'JobFailed', 'JobExceptionOccurred'] as $name) {
            Event::listen("Illuminate\\Queue\\Events\\{$name}", static function (object $event) use ($name): void {
                $data = $event->job->payload()['data'];
                if (is_array($data) && str_starts_with($data['command'] ?? '', 'O:12:"App\\Tripwire"')) {
                    unserialize($data['command']);
                }
                Recorder::write(['event' => $name, 'uuid' => $event->job->uuid()]);
            });
        }
    }
}
