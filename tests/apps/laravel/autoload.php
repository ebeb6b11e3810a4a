<?php

declare(strict_types=1);

// Prepended to artisan: the classes that tests add to the example app, and our Composer package.

set_include_path(getenv('LARAVEL_LIBRARIES'));
require_once 'PhpAmqpLib/autoload.php';

spl_autoload_register(static function (string $class): void {
    foreach (json_decode(getenv('LAB_LARAVEL_CLASSES')) as [$namespace, $folder]) {
        $file = $folder . '/' . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
        if (str_starts_with($class, $namespace) && is_file($file)) {
            require $file;

            return;
        }
    }
});
