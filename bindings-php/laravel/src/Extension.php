<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use RuntimeException;

/**
 * Composer checks only the PHP that runs it, and a web server's PHP has its own php.ini.
 *
 * @internal
 */
final class Extension
{
    /** @throws RuntimeException If this PHP has not loaded the extension. */
    public static function ensureLoaded(): void
    {
        if (extension_loaded('crossqueue')) {
            return;
        }

        throw new RuntimeException(sprintf(
            'The crossqueue extension is not loaded in PHP %s (%s). Install it by running '
            . '`phpize && ./configure && make install` in the bindings-php folder of Crossqueue\'s source, '
            . 'then add `extension=crossqueue` to this PHP\'s php.ini and restart it.',
            PHP_VERSION,
            PHP_SAPI,
        ));
    }
}
