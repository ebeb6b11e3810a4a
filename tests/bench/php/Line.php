<?php

declare(strict_types=1);

namespace Bench;

use JsonSerializable;

/** An object of an app's own, which holds a plain one. */
final class Line implements JsonSerializable
{
    public function __construct(
        private readonly string $sku,
        private readonly object $price,
    ) {}

    public function jsonSerialize(): array
    {
        return ['sku' => $this->sku, 'price' => $this->price];
    }
}
