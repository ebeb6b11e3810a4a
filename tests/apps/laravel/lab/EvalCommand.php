<?php

declare(strict_types=1);

namespace Lab;

use Illuminate\Console\Command;

final class EvalCommand extends Command
{
    protected $signature = 'lab:eval {code}';

    protected $description = 'Run PHP statements in the app, and print what they return as JSON';

    public function handle(): void
    {
        // @mago-expect lint:no-eval
        echo json_encode(eval($this->argument('code')), JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION), "\n";
    }
}
