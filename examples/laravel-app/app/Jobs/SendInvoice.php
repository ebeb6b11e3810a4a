<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\SerializesModels;

/** An ordinary job, which knows nothing about who dispatches it. */
final class SendInvoice implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;
    use SerializesModels;

    public function __construct(
        private readonly int $orderId,
    ) {}

    public function handle(): void
    {
        echo "Sent the invoice for order {$this->orderId}\n";
    }
}
