<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use BackedEnum;
use DateTimeInterface;
use Illuminate\Support\Collection;
use ReflectionEnum;
use ReflectionNamedType;
use ReflectionType;
use ReflectionUnionType;
use stdClass;
use UnitEnum;

/**
 * Gives a decoded value a declared type, where that loses nothing. PHP's own coercion would turn 1.5 into 1, and
 * "false" into true.
 *
 * @internal
 */
final class Conversion
{
    /** @return list<mixed> The value, or nothing if it cannot have the type. */
    public static function to(?ReflectionType $type, #[\SensitiveParameter] mixed $value): array
    {
        $names = [];
        foreach ($type instanceof ReflectionUnionType ? $type->getTypes() : [$type] as $member) {
            $names[] = $member instanceof ReflectionNamedType ? $member->getName() : '';
        }
        $own = [
            'mixed',
            get_debug_type($value),
            is_array($value) ? 'iterable' : 'mixed',
            $value === false ? 'false' : 'mixed',
        ];
        if ($type === null || $value === null && $type->allowsNull() || array_intersect($names, $own) !== []) {
            return [$value];
        }
        foreach ($names as $name) {
            $converted = is_array($value) ? self::fromArray($name, $value) : self::fromScalar($name, $value);
            if ($converted !== null) {
                return [$converted];
            }
        }

        return [];
    }

    /** @param array<mixed> $value */
    private static function fromArray(string $type, array $value): ?object
    {
        return match ($type) {
            Collection::class => new Collection($value),
            stdClass::class, 'object' => (object) $value,
            default => null,
        };
    }

    private static function fromScalar(string $type, mixed $value): mixed
    {
        if (!is_string($value) && !is_int($value) && !is_float($value)) {
            return null;
        }
        $text = is_float($value) ? (string) preg_replace('/\.0$/', '', var_export($value, true)) : (string) $value;

        return match (true) {
            $type === 'string' => $text,
            $type === 'int' => filter_var($text, FILTER_VALIDATE_INT, FILTER_NULL_ON_FAILURE),
            $type === 'float' => is_numeric($value) ? (float) $value : null,
            $type === 'bool' => ['true' => true, 'false' => false, '1' => true, '0' => false][strtolower($text)]
                ?? null,
            is_a($type, UnitEnum::class, true) => self::enumCase($type, $text),
            is_a($type, DateTimeInterface::class, true) => Dates::read($type, $value),
            default => null,
        };
    }

    /** @param class-string<UnitEnum> $enum */
    private static function enumCase(string $enum, string $text): ?UnitEnum
    {
        $named = null;
        foreach (enum_exists($enum) ? (new ReflectionEnum($enum))->getCases() : [] as $declared) {
            $case = $declared->getValue();
            if ($case instanceof BackedEnum && (string) $case->value === $text) {
                return $case;
            }
            $named = $case->name === $text ? $case : $named;
        }

        return $named;
    }
}
