<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Enums\Carrier;
use Illuminate\Contracts\Queue\ShouldQueue;

/** A routed job: its constructor's arguments come from the message. */
final class ImportOrder implements ShouldQueue
{
    public int $tries = 3;

    public function __construct(
        private readonly int $orderId,
        private readonly Carrier $carrier = Carrier::Post,
    ) {}

    /** A Celery caller gets what this returns. */
    public function handle(): array
    {
        echo "Imported order {$this->orderId}, to go by {$this->carrier->value}\n";

        return ['imported' => $this->orderId];
    }
}
