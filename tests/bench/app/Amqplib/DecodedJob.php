<?php

declare(strict_types=1);

namespace App\Amqplib;

use Illuminate\Queue\Jobs\SyncJob;

/** A job that decodes its payload once. */
final class DecodedJob extends SyncJob
{
    private ?array $decoded = null;

    public function payload(): array
    {
        return $this->decoded ??= parent::payload();
    }
}
