<?php

declare(strict_types=1);

namespace App\Enums;

enum Carrier: string
{
    case Post = 'post';
    case Courier = 'courier';
}
