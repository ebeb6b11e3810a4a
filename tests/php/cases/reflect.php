<?php

// Prints every Crossqueue class: the extension's when it is loaded, and otherwise the stubs'.

declare(strict_types=1);

function variable(ReflectionParameter|ReflectionProperty $variable): array
{
    $described = [$variable->name, (string) $variable->getType()];

    return (
        $variable instanceof ReflectionProperty
            ? [
                ...$described,
                $variable->getModifiers(),
                $variable->hasDefaultValue() ? [$variable->getDefaultValue()] : [],
            ]
            : [
                ...$described,
                $variable->isOptional() ? [$variable->getDefaultValue()] : [],
                array_map(
                    static fn(ReflectionAttribute $attribute) => $attribute->getName(),
                    $variable->getAttributes(),
                ),
            ]
    );
}

if (!extension_loaded('crossqueue')) {
    array_map(static fn(string $stub) => require $stub, glob(__DIR__ . '/../../../bindings-php/stubs/*.php'));
}
$classes = [];
foreach (preg_grep('/^Crossqueue\\\\/', [...get_declared_classes(), ...get_declared_interfaces()]) as $name) {
    $class = new ReflectionClass($name);
    $classes[$name] = [
        'kind' => [$class->getModifiers(), $class->isInterface(), $class->isEnum(), array_keys($class->getConstants())],
        'parents' => [get_parent_class($name), class_implements($name)],
    ];
    foreach ($class->getProperties() as $property) {
        $classes[$name]["\${$property->name}"] = variable($property);
    }
    foreach ($class->getMethods() as $method) {
        $parameters = array_map(variable(...), $method->getParameters());
        $classes[$name]["{$method->name}()"] = [
            $method->getModifiers(),
            (string) $method->getReturnType(),
            $parameters,
        ];
    }
}
echo json_encode($classes);
