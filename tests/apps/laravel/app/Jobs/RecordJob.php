<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldQueue;

final class RecordJob implements ShouldQueue
{
    use RecordsProperties;
}
