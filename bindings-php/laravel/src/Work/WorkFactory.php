<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use ArrayObject;
use Closure;
use Crossqueue\Driver\ReservedJob;
use Crossqueue\Laravel\CrossqueueJob;
use Crossqueue\Laravel\MessageRejectedException;

/**
 * Acts on the extension's verdict about a message.
 *
 * @internal
 */
final class WorkFactory
{
    public static function forMessage(ReservedJob $reserved, CrossqueueJob $job): Work
    {
        $decoded = new ArrayObject();
        $data = static fn(): mixed => $decoded['data'] ??= $reserved->data();
        $action = $reserved->action();
        if ($action[0] !== 'resolve') {
            return self::forAction($action, $data);
        }

        return new Resolution(static function () use ($action, $reserved, $job, $data): Work {
            $resolver = app($action[1]);
            $name = method_exists($resolver, '__invoke')
                ? $resolver->__invoke($job, $data())
                : throw new MessageRejectedException("The resolver {$action[1]} has no __invoke method");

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
