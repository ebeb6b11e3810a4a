<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Closure;
use Crossqueue\Driver\ReservedJob;
use Crossqueue\Laravel\CrossqueueJob;
use Crossqueue\Laravel\MessageRejectedException;
use WeakReference;

/**
 * Acts on the extension's verdict about a message.
 *
 * @internal
 */
final class WorkFactory
{
    public static function forMessage(ReservedJob $reserved, CrossqueueJob $job): Work
    {
        $decoded = null;
        $data = static function () use ($reserved, &$decoded): mixed {
            return $decoded ??= $reserved->data();
        };
        $action = $reserved->action();
        if ($action[0] !== 'resolve') {
            return self::forAction($action, $data);
        }
        // A strong reference would be a cycle, and keep the message until PHP next collects.
        $weakJob = WeakReference::create($job);

        return new Resolution(static function () use ($action, $reserved, $weakJob, $data): Work {
            $name = app($action[1])($weakJob->get(), $data());

            return self::forAction($reserved->route($name === null ? null : (string) $name), $data);
        });
    }

    /**
     * @param array{string, string} $action
     * @param Closure(): mixed $data
     */
    public static function forAction(array $action, Closure $data): Work
    {
        return match ($action[0]) {
            'call' => new HandlerCall($action[1], $data),
            'construct' => new RoutedCommand($action[1], $data),
            default => new Failure(new MessageRejectedException(ucfirst($action[1]))),
        };
    }
}
