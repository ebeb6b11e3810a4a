<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Facades;

use Closure;
use Crossqueue\AsyncResult;
use Crossqueue\Celery as Client;
use Crossqueue\Laravel\Celery\CeleryFake;
use Crossqueue\Laravel\Celery\CeleryServiceProvider;
use Crossqueue\Work;
use Illuminate\Database\DatabaseTransactionsManager;
use Illuminate\Support\Facades\Facade;

/**
 * @method static \Crossqueue\AsyncResult send(\Crossqueue\Work $work)
 * @method static \Crossqueue\Pending<\Crossqueue\AsyncResult> sendAsync(\Crossqueue\Work $work)
 * @method static \Crossqueue\Plan encode(\Crossqueue\Work $work)
 * @method static \Crossqueue\AsyncResult result(string|array<string, mixed> $handle)
 * @method static \Crossqueue\AsyncResult restoreGroup(string $id)
 * @method static list<string> ping(int|float $timeout)
 * @method static array<string, list<string>> registered(int|float $timeout)
 * @method static list<\Crossqueue\Task> sent(?string $name = null, ?\Closure $matches = null)
 * @method static void assertSent(string $name, ?\Closure $matches = null, ?int $times = null)
 * @method static void assertNotSent(string $name, ?\Closure $matches = null)
 * @method static void assertNothingSent()
 *
 * @see Client
 * @see CeleryFake
 */
final class Celery extends Facade
{
    /**
     * Sends when the open database transaction commits, at once if there is none, and never if it rolls back.
     * Work that cannot be sent is refused now, while the transaction can still roll back.
     *
     * @param (Closure(AsyncResult): mixed)|null $then Called once the broker has the work.
     */
    public static function sendAfterCommit(Work $work, ?Closure $then = null): void
    {
        $send = static function () use ($work, $then): void {
            $result = self::send($work);
            if ($then !== null) {
                $then($result);
            }
        };
        if (!app()->bound('db.transactions')) {
            $send();

            return;
        }
        self::encode($work);
        /** @var DatabaseTransactionsManager $transactions */
        $transactions = app('db.transactions');
        $transactions->addCallback($send);
    }

    /**
     * Records work in place of sending it, here and wherever `Crossqueue\Celery` is injected from now on.
     *
     * @param array<string, mixed> $results By task name: what `get()` returns, an exception for it to throw, or a
     *     closure that takes the task and gives either.
     */
    public static function fake(array $results = []): CeleryFake
    {
        $fake = new CeleryFake($results, CeleryServiceProvider::settings());
        self::swap($fake);

        return $fake;
    }

    #[\Override]
    protected static function getFacadeAccessor(): string
    {
        return Client::class;
    }
}
