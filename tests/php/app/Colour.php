<?php

declare(strict_types=1);

namespace App;

enum Colour
{
    case Red;
}
