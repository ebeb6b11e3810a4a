<?php

declare(strict_types=1);

namespace App;

use Lab\Recorder;

/** Tells when it has been unserialized. */
final class Tripwire
{
    public function __wakeup(): void
    {
        Recorder::write(['event' => 'unserialized']);
    }
}
