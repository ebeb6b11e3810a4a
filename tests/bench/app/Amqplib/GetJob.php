<?php

declare(strict_types=1);

namespace App\Amqplib;

use Illuminate\Contracts\Queue\Job as JobContract;
use Illuminate\Queue\Jobs\Job;
use PhpAmqpLib\Message\AMQPMessage;

/** Like the jobs of Laravel's own drivers, it leaves `payload()` to its parent. */
final class GetJob extends Job implements JobContract
{
    public function __construct(
        private readonly AMQPMessage $message,
        GetQueue $connection,
        string $queue,
    ) {
        $this->container = $connection->getContainer();
        $this->connectionName = $connection->getConnectionName();
        $this->queue = $queue;
    }

    public function delete(): void
    {
        parent::delete();
        $this->message->ack();
    }

    public function attempts(): int
    {
        return $this->message->isRedelivered() ? 2 : 1;
    }

    public function getJobId(): ?string
    {
        return $this->uuid();
    }

    public function getRawBody(): string
    {
        return $this->message->getBody();
    }
}
