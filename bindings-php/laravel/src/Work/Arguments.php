<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Crossqueue\Laravel\MessageRejectedException;
use ReflectionClass;
use ReflectionParameter;

/**
 * Matches a message's data to the parameters of a constructor.
 *
 * @internal
 */
final class Arguments
{
    /**
     * @param ReflectionClass<object> $class
     * @return list<mixed>
     * @throws MessageRejectedException If an argument is missing, or cannot have its type.
     */
    public static function for(ReflectionClass $class, #[\SensitiveParameter] mixed $data): array
    {
        $given = match (true) {
            is_array($data) => $data,
            $data === null => [],
            default => [$data],
        };
        $arguments = [];
        $aliases = null;
        foreach ($class->getConstructor()?->getParameters() ?? [] as $parameter) {
            $position = $parameter->getPosition();
            if ($parameter->isVariadic()) {
                $rest = array_slice(array_filter($given, is_int(...), ARRAY_FILTER_USE_KEY), $position);

                return [
                    ...$arguments,
                    ...array_map(static fn(mixed $item): mixed => self::convert($item, $parameter, $class), $rest),
                ];
            }
            $key = match (true) {
                array_key_exists($parameter->name, $given) => $parameter->name,
                default => ($aliases ??= self::byCamelCase($given))[$parameter->name] ?? $position,
            };
            $arguments[] = match (true) {
                array_key_exists($key, $given) => self::convert($given[$key], $parameter, $class),
                $parameter->isDefaultValueAvailable() => $parameter->getDefaultValue(),
                default => throw new MessageRejectedException(
                    "The message has no value for \${$parameter->name}, which {$class->name} requires",
                ),
            };
        }

        return $arguments;
    }

    /** @param ReflectionClass<object> $class */
    private static function convert(
        #[\SensitiveParameter]
        mixed $value,
        ReflectionParameter $parameter,
        ReflectionClass $class,
    ): mixed {
        $converted = Conversion::to($parameter->getType(), $value);

        return $converted !== []
            ? $converted[0]
            : throw new MessageRejectedException(sprintf(
                'The %s in the message is no value for $%s, which %s declares as %s',
                get_debug_type($value),
                $parameter->name,
                $class->name,
                (string) $parameter->getType(),
            ));
    }

    /**
     * `Str::camel` remembers every key that it has seen, which a worker's memory cannot afford.
     *
     * @param array<mixed> $given
     * @return array<string, string>
     */
    private static function byCamelCase(#[\SensitiveParameter] array $given): array
    {
        $keys = [];
        foreach (array_filter(array_keys($given), is_string(...)) as $key) {
            $keys[lcfirst(str_replace(['_', '-'], '', ucwords($key, '_-')))] ??= $key;
        }

        return $keys;
    }
}
