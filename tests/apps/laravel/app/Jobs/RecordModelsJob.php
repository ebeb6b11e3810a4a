<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\SerializesModels;

final class RecordModelsJob implements ShouldQueue
{
    use RecordsProperties;
    use SerializesModels;
}
