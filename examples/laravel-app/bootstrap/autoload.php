<?php

declare(strict_types=1);

// After `composer install`, this is Composer's autoloader. Without Composer, LARAVEL_LIBRARIES
// names a folder of Debian's PHP libraries.
$libraries = getenv('LARAVEL_LIBRARIES');

if (!$libraries) {
    require_once __DIR__ . '/../vendor/autoload.php';

    return;
}

set_include_path($libraries);
require_once 'Illuminate/autoload.php';
require_once 'Predis/autoload.php';

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/../app/' . strtr(substr($class, strlen('App\\')), '\\', '/') . '.php';
    if (str_starts_with($class, 'App\\') && is_file($file)) {
        require $file;
    }
});
