<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Enums\Carrier;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Support\Carbon;
use Illuminate\Support\Collection;

final class ShipOrder implements ShouldQueue
{
    use Queueable;

    public function __construct(
        private readonly Carrier $carrier,
        private readonly Carbon $pickUp,
        private readonly Collection $parcels,
    ) {}

    public function handle(): void
    {
        echo "{$this->carrier->name} takes {$this->parcels->count()} parcels on {$this->pickUp->toDateString()}\n";
    }
}
