<?php

declare(strict_types=1);

// The manifest that Laravel's package discovery would write after `composer install`.

return ['lab' => ['providers' => json_decode(getenv('LAB_LARAVEL_PROVIDERS'))]];
