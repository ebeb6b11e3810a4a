<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Bus\Batchable;
use Illuminate\Bus\Queueable;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Support\Arr;
use Lab\Recorder;
use Throwable;

/** One property of each visibility, named after it. Those that no producer set are not recorded. */
trait RecordsProperties
{
    use Batchable;
    use InteractsWithQueue;
    use Queueable;

    public mixed $public;

    protected mixed $protected;

    private mixed $private;

    public readonly mixed $readonly;

    public mixed $tag = null;

    public int $failTimes = 0;

    public int $sleep = 0;

    public function __construct(mixed ...$properties)
    {
        foreach ($properties as $name => $value) {
            $this->{$name} = $value;
        }
    }

    public function handle(): void
    {
        sleep($this->sleep);
        $data = Arr::only(get_object_vars($this), ['public', 'protected', 'private', 'readonly']);
        Recorder::run($this->job, $this->tag, $this->failTimes, $data);
    }

    public function failed(Throwable $error): void
    {
        Recorder::failure($this->tag, $error);
    }
}
