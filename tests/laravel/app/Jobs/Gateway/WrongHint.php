<?php

declare(strict_types=1);

namespace App\Jobs\Gateway;

use Illuminate\Queue\Jobs\RedisJob;

final class WrongHint
{
    public function handle(RedisJob $job): void
    {
        $job->delete();
    }
}
