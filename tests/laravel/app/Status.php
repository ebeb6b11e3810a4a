<?php

declare(strict_types=1);

namespace App;

enum Status: string
{
    case Open = 'open';
    case Paid = 'paid';
}
