<?php

// Our writer and reader of PHP's serialization format, with PHP's own as the judge.

declare(strict_types=1);

use Crossqueue\Bytes;
use Crossqueue\Envelope;
use Crossqueue\Job;
use Crossqueue\LaravelEncoder;

#[AllowDynamicProperties]
final class Carrier
{
    public mixed $value;
}

final class Guarded
{
    public function __construct(
        public mixed $open,
        protected mixed $inherited,
        private mixed $hidden,
    ) {}
}

abstract class Inheritable
{
    public array $open;

    protected mixed $between;

    protected ?array $inherited = null;
}

final class Typed extends Inheritable
{
    private readonly array $hidden;

    public function properties(): array
    {
        return get_object_vars($this);
    }

    public function append(): void
    {
        $this->open[] = 'more';
        $this->inherited[] = 'more';
    }
}

function one_of(array $choices): mixed
{
    return $choices[mt_rand(0, count($choices) - 1)];
}

function random_bytes_seeded(int $length): string
{
    return (new Random\Randomizer(new Random\Engine\Mt19937(mt_rand())))->getBytes($length);
}

/** Text that looks like the format itself, or like a number, is the likeliest to go wrong. */
function random_text(): string
{
    $pieces = ['', 'a', '0', '7', '-', '.', "\0", '*', '"', '";', '\\', '}', 'é', '😀', 'R:1;', 'O:7:"Carrier":0:{}'];

    return implode('', array_map(static fn() => one_of($pieces), range(0, mt_rand(0, 3))));
}

function random_value(int $depth): mixed
{
    $items = static fn() => array_map(static fn() => random_value($depth - 1), range(0, mt_rand(0, 6)));
    $key = static fn() => one_of([random_text(), mt_rand(-2, 3), PHP_INT_MIN, '9223372036854775808']);

    return match (mt_rand(0, $depth > 0 ? 7 : 4)) {
        0 => one_of([null, true, false, [], PHP_INT_MAX, PHP_INT_MIN, -0.0, 1.0, 1e100, 5e-324, INF, -INF, NAN]),
        1 => unpack('q', random_bytes_seeded(8))[1] >> mt_rand(0, 63),
        2 => unpack('d', random_bytes_seeded(8))[1],
        3, 4 => random_text(),
        5 => $items(),
        default => array_column(array_map(static fn($item) => [$key(), $item], $items()), 1, 0),
    };
}

function read_by_us(object $job): array
{
    $data = ['commandName' => $job::class, 'command' => serialize($job)];

    return Envelope::decode(json_encode(['job' => 'Illuminate\Queue\CallQueuedHandler@call', 'data' => $data]))->data();
}

function test_php_unserializes_what_we_write(): void
{
    mt_srand(1);
    $encoder = new LaravelEncoder('rabbitmq');
    for ($round = 0; $round < 2000; $round++) {
        $value = random_value(3);

        $payload = json_decode($encoder->encode(Job::of(Carrier::class, ['value' => $value]))->body());

        same($value, unserialize($payload->data->command)->value);
    }
}

function test_each_array_reaches_its_own_property_whatever_comes_before_it(): void
{
    mt_srand(5);
    $encoder = new LaravelEncoder('rabbitmq');
    $array = static fn() => array_map(static fn() => random_value(2), range(0, one_of([0, 1, 30])));
    for ($round = 0; $round < 500; $round++) {
        $sent = ['open' => $array(), 'between' => random_value(2), 'inherited' => $array(), 'hidden' => $array()];

        $body = $encoder->encode(Job::of(Typed::class, $sent))->body();

        $job = unserialize(json_decode($body)->data->command);
        (clone $job)->append();
        same($sent, $job->properties());
        same($sent, unserialize(serialize($job))->properties());
        same($sent, Envelope::decode($body)->data());
    }
}

function test_a_long_array_is_sent_once(): void
{
    $sent = ['between' => new DateTimeImmutable(), 'open' => [str_repeat('x', 200), 'once'], 'hidden' => [[]]];

    $body = (new LaravelEncoder('rabbitmq', dateClass: 'DateTimeImmutable'))
        ->encode(Job::of(Typed::class, $sent))
        ->body();

    same(1, substr_count($body, 'once'));
    same($sent['open'], unserialize(json_decode($body)->data->command)->open);
}

function test_php_unserializes_any_bytes_in_an_encrypted_job(): void
{
    mt_srand(2);
    $key = random_bytes_seeded(32);
    $encoder = new LaravelEncoder('rabbitmq', appKey: 'base64:' . base64_encode($key));
    for ($round = 0; $round < 200; $round++) {
        $bytes = random_bytes_seeded(mt_rand(1, 100));

        $plan = $encoder->encode(Job::of(Carrier::class, ['value' => new Bytes($bytes)], encrypted: true));

        $sealed = json_decode(base64_decode(json_decode($plan->body())->data->command, true));
        $plain = openssl_decrypt($sealed->value, 'aes-256-cbc', $key, 0, base64_decode($sealed->iv, true));
        same($bytes, unserialize(unserialize($plain))->value);
    }
}

function test_we_read_what_php_serializes(): void
{
    mt_srand(3);
    for ($round = 0; $round < 2000; $round++) {
        $properties = ['open' => random_value(3), 'inherited' => random_value(1), 'hidden' => random_value(1)];

        same($properties, read_by_us(new Guarded(...$properties)));
    }
}

function test_we_follow_references_as_php_numbers_them(): void
{
    mt_srand(4);
    for ($round = 0; $round < 500; $round++) {
        [$pool, $shared, $copies] = [[random_value(2), random_value(2), random_value(1)], [], []];
        $objects = array_map(static fn($value) => (object) ['held' => $value], $pool);
        for ($place = 0; $place < 10; $place++) {
            $index = mt_rand(0, 2);
            if (mt_rand(0, 1) === 0) {
                $shared[] = &$pool[$index];
                $copies[] = $pool[$index];
                continue;
            }
            $shared[] = $objects[$index];
            $copies[] = (array) $objects[$index];
        }

        same($copies, read_by_us(new Guarded($shared, null, null))['open']);
    }
}
