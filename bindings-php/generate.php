<?php

// Prints the stubs as Rust tables, for build.rs. src/engine/class.rs describes them.

declare(strict_types=1);

namespace Crossqueue\Build;

use ReflectionClass;
use ReflectionMethod;
use ReflectionNamedType;
use ReflectionParameter;
use ReflectionProperty;
use ReflectionType;
use ReflectionUnionType;
use SensitiveParameter;

function snake_case(string $name): string
{
    return strtolower((string) preg_replace('/(?<=[a-z])[A-Z]/', '_$0', ltrim($name, '_')));
}

function short_name(string $class): string
{
    return basename(strtr($class, '\\', '/'));
}

function static_name(string $class): string
{
    return strtoupper(snake_case(short_name($class)));
}

/** @param array<string> $items */
function slice(array $items): string
{
    return '&[' . implode(', ', $items) . ']';
}

/** @param array<string> $names */
function classes(array $names): string
{
    return slice(array_map(static fn(string $name): string => '&' . static_name($name), $names));
}

function type(?ReflectionType $type): string
{
    $masks = [$type?->allowsNull() ? 'Type::NULL' : '0'];
    $classes = [];
    foreach ($type instanceof ReflectionUnionType ? $type->getTypes() : [$type] as $member) {
        if ($member instanceof ReflectionNamedType && $member->isBuiltin()) {
            $masks[] = 'Type::' . strtoupper($member->getName());
        }
        if ($member instanceof ReflectionNamedType && !$member->isBuiltin()) {
            $classes[] = $member->getName();
        }
    }

    return sprintf('Type { mask: %s, classes: %s }', implode(' | ', $masks), classes($classes));
}

function literal(mixed $default): string
{
    return match ($default) {
        null => 'Some(Literal::Null)',
        false => 'Some(Literal::False)',
        true => 'Some(Literal::True)',
        [] => 'Some(Literal::EmptyArray)',
        default => 'compile_error!("a default other than null, a boolean or [] belongs in the core")',
    };
}

function is_sensitive(ReflectionParameter|ReflectionProperty $variable): bool
{
    if ($variable instanceof ReflectionParameter) {
        return $variable->getAttributes(SensitiveParameter::class) !== [];
    }

    return $variable->isPromoted() ? is_sensitive(new ReflectionParameter([
            $variable->class,
            '__construct',
        ], $variable->name)) : str_contains((string) $variable->getDocComment(), '@sensitive');
}

function variable(ReflectionParameter|ReflectionProperty $variable): string
{
    $hasDefault = $variable instanceof ReflectionParameter ? $variable->isOptional() : $variable->hasDefaultValue();

    return sprintf(
        'Variable { name: "%s", ty: %s, default: %s, flags: %d, sensitive: %s }',
        $variable->name,
        type($variable->getType()),
        $hasDefault ? literal($variable->getDefaultValue()) : 'None',
        // The visibility and readonly bits.
        $variable instanceof ReflectionProperty ? $variable->getModifiers() & 0x87 : 0,
        var_export(is_sensitive($variable), true),
    );
}

/**
 * @template T of ReflectionMethod|ReflectionProperty
 * @param array<T> $members
 * @return list<T>
 */
function own(string $class, array $members): array
{
    return array_values(array_filter(
        $members,
        static fn(ReflectionMethod|ReflectionProperty $member): bool => $member->class === $class,
    ));
}

function body(ReflectionMethod $method): string
{
    $class = $method->getDeclaringClass();
    $properties = array_column(own($class->name, $class->getProperties()), 'name');
    $read = array_search(lcfirst((string) preg_replace('/^(get|is)/', '', $method->name)), $properties, true);

    return match (true) {
        $method->isPrivate() => 'members::nothing',
        $method->isConstructor() && ($method->getParameters()[0] ?? null)?->isPromoted() => 'members::promote',
        $method->name === '__debugInfo' => 'members::debug_info',
        $read !== false => "members::getter::<{$read}>",
        default => sprintf('crate::api::%s::%s', short_name($class->name), snake_case($method->name)),
    };
}

function method(ReflectionMethod $method): string
{
    return sprintf(
        "\n        method!(%s, \"%s\", %d, %s, %s, %s)",
        static_name($method->class),
        $method->name,
        $method->getModifiers(),
        slice(array_map(variable(...), $method->getParameters())),
        type($method->getReturnType()),
        body($method),
    );
}

/** @param ReflectionClass<object> $class */
function definition(ReflectionClass $class): string
{
    if ($class->isInternal()) {
        return 'Kind::Foreign';
    }
    if ($class->isEnum()) {
        $cases = array_map(static fn(string $case): string => "\"{$case}\"", array_keys($class->getConstants()));

        return 'Kind::Enum(' . slice($cases) . ')';
    }
    if ($class->isInterface()) {
        return 'Kind::Interface';
    }
    $parent = $class->getParentClass();

    return sprintf(
        'Kind::Class { flags: %d, native: %s, parent: %s, interfaces: %s, properties: %s, methods: %s }',
        $class->getModifiers(),
        var_export(str_contains((string) $class->getDocComment(), '@not-serializable'), true),
        $parent === false ? 'None' : 'Some(&' . static_name($parent->name) . ')',
        classes($class->getInterfaceNames()),
        slice(array_map(variable(...), own($class->name, $class->getProperties()))),
        slice(array_map(method(...), own($class->name, $class->getMethods()))),
    );
}

foreach ((array) glob(__DIR__ . '/stubs/*.php') as $stub) {
    require (string) $stub;
}

$ours = array_filter(
    [...get_declared_interfaces(), ...get_declared_classes()],
    static fn(string $name): bool => str_starts_with($name, 'Crossqueue\\'),
);
$names = [
    \DateTimeImmutable::class,
    \DateTimeInterface::class,
    \Iterator::class,
    \JsonSerializable::class,
    \BackedEnum::class,
    \RuntimeException::class,
    \stdClass::class,
    \Stringable::class,
    \Throwable::class,
    \Traversable::class,
    \UnitEnum::class,
    ...$ours,
];
foreach ($names as $name) {
    $definition = definition(new ReflectionClass($name));
    printf("pub static %s: Class = Class::new(r\"%s\", %s);\n", static_name($name), $name, $definition);
}
printf("pub static ALL: &[&Class] = %s;\n", classes($names));
