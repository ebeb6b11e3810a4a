<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\Job;

/** Takes the messages of a chat gateway that runs outside Laravel. */
final class GatewayJob
{
    public function handle(Job $job, array $data): void
    {
        echo "{$data['payload']['from']} on {$data['extra']['channel']}: {$data['payload']['text']}\n";
        $job->delete();
    }
}
