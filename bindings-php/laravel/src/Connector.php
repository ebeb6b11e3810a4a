<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\QueueDriver;
use Crossqueue\Laravel\Celery\CeleryServiceProvider;
use Illuminate\Queue\Connectors\ConnectorInterface;
use Illuminate\Support\Arr;

/** Builds a connection from its entry in `config/queue.php`, and from `config/crossqueue.php`. */
final class Connector implements ConnectorInterface
{
    /** @param array<mixed> $config */
    #[\Override]
    public function connect(#[\SensitiveParameter] array $config): CrossqueueQueue
    {
        Extension::ensureLoaded();
        $rules = Arr::only((array) config('crossqueue'), ['routes', 'allow', 'queues']);
        $keys = Arr::flatten([config('app.key'), config('app.previous_keys'), config('crossqueue.previous_keys')]);
        $driver = new QueueDriver([
            ...Options::camel(Arr::except($config, ['driver', 'queue', 'after_commit', 'block_for'])),
            ...$rules,
            'trustUnsigned' => filter_var(config('crossqueue.trust_unsigned'), FILTER_VALIDATE_BOOL),
            'prefix' => $config['prefix'] ?? config('database.redis.options.prefix'),
            'appKeys' => array_values(array_filter($keys, static fn(mixed $key): bool => trim((string) $key) !== '')),
            'celery' => CeleryServiceProvider::settings(),
        ]);

        return new CrossqueueQueue($driver, $config);
    }
}
