<?php

declare(strict_types=1);

namespace Crossqueue;

/** A value that PHP has no type for, held as a string. It is checked when it is sent. */
abstract class TypedValue implements \JsonSerializable, \Stringable
{
    final public function __construct(
        #[\SensitiveParameter]
        public readonly string $value,
    ) {}

    final public function __toString(): string {}

    final public function jsonSerialize(): string {}
}

/** An integer of any size, in decimal digits. A received integer is one only when it does not fit `int`. */
final class BigInteger extends TypedValue {}

/** An exact decimal number, such as `19.90`. A Celery task gets a `Decimal`, and a Laravel job the digits. */
final class Decimal extends TypedValue {}

/** A UUID. A Celery task gets a `UUID`, and a Laravel job the text. */
final class Uuid extends TypedValue {}

/** Bytes that are not text. A Celery task gets `bytes`; of Laravel's jobs, only an encrypted one can carry them. */
final class Bytes extends TypedValue {}

/** A case of an enum that the Laravel app has, as a property of `Job::of()`. */
final class EnumCase
{
    public function __construct(
        public readonly string $class,
        public readonly string $case,
    ) {}
}

/** An Eloquent model that the worker loads, as a property of `Job::of()`. A list of ids gives a collection of them. */
final class ModelId
{
    /** @param int|string|list<int|string> $id */
    public function __construct(
        public readonly string $class,
        public readonly int|string|array $id,
        public readonly ?string $connection = null,
    ) {}
}

/** An `Illuminate\Support\Collection`, as a property of `Job::of()`. */
final class Collection
{
    /** @param array<mixed> $items */
    public function __construct(
        #[\SensitiveParameter]
        public readonly array $items,
    ) {}
}
