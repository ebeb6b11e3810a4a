<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldBeEncrypted;
use Illuminate\Contracts\Queue\ShouldQueue;

final class SecretJob implements ShouldQueue, ShouldBeEncrypted
{
    use RecordsProperties;
}
