<?php

declare(strict_types=1);

namespace App;

use Crossqueue\Laravel\CrossqueueJob;

final class KindResolver
{
    public function __invoke(CrossqueueJob $job, mixed $data): ?string
    {
        return array_key_exists('noun', $data) ? "{$data['noun']}.{$data['verb']}" : null;
    }
}
