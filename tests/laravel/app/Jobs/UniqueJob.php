<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldBeUnique;
use Illuminate\Contracts\Queue\ShouldQueue;

final class UniqueJob implements ShouldQueue, ShouldBeUnique
{
    use RecordsProperties;
}
