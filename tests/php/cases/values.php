<?php

declare(strict_types=1);

use Crossqueue\Bytes;
use Crossqueue\CeleryEncoder;
use Crossqueue\Collection;
use Crossqueue\Decimal;
use Crossqueue\Envelope;
use Crossqueue\InvalidInputException;
use Crossqueue\Job;
use Crossqueue\LaravelEncoder;
use Crossqueue\Task;
use Crossqueue\Uuid;

enum Unbacked
{
    case Only;
}

final class Serializes implements JsonSerializable
{
    public int $calls = 0;

    public function __construct(
        private Closure $answer,
    ) {}

    public function jsonSerialize(): mixed
    {
        $this->calls++;

        return ($this->answer)($this);
    }
}

/** The JSON of a task's one argument. */
function encoded(mixed $value): string
{
    $body = (new CeleryEncoder('rabbitmq'))
        ->encode(new Task('a', [$value]))
        ->body();

    return substr($body, 2, strrpos($body, '],{},') - 2);
}

function decoded(string $json): mixed
{
    return Envelope::decode("{\"job\":\"A@b\",\"data\":{$json}}")->data();
}

function random_value(int $depth): mixed
{
    $items = static fn() => array_map(static fn() => random_value($depth - 1), range(0, mt_rand(0, 12)));
    $key = static fn() => ['', 'a', 'id', '7', '-3', '07', '-', '订单', str_repeat('k', 70), 'k' . mt_rand()][mt_rand(
        0,
        9,
    )];

    return match (mt_rand(0, $depth > 0 ? 9 : 5)) {
        0 => [null, true, false, []][mt_rand(0, 3)],
        1 => mt_rand() * mt_rand(-9, 9),
        2 => mt_rand() / 7.5,
        3, 4, 5 => $key() . ["\n", '"', "\0", '😀', ''][mt_rand(0, 4)],
        6 => $items(),
        7 => array_filter($items()),
        default => array_column(array_map(static fn($item) => [$key(), $item], $items()), 1, 0),
    };
}

function test_plain_values_agree_with_phps_own_json(): void
{
    mt_srand(1);
    for ($round = 0; $round < 300; $round++) {
        $value = random_value(3);
        $json = json_encode($value, JSON_PRESERVE_ZERO_FRACTION);

        same(json_decode($json), json_decode(encoded($value)));
        same($value, decoded($json));
    }
}

function test_decoded_arrays_are_ordinary_arrays(): void
{
    $data = decoded('{"a":[1],"5":[],"a":["last"],"list":[1,2]}');
    $data['list'][] = 3;
    $data[5][] = 'first';
    $data[] = 'next';

    same(['a' => ['last'], 5 => ['first'], 'list' => [1, 2, 3], 6 => 'next'], $data);
}

function test_keys_that_were_seen_before_fill_a_map_as_new_ones_do(): void
{
    // PHP gives "Ez" and "FY" the same hash.
    $keys = ['Ez', 'FY', 'x', 'Ez', 'a_longer_key', ...array_map(static fn($n) => "key{$n}", range(1, 40)), 'x'];
    $map = '{' . implode(',', array_map(static fn($key, $n) => "\"{$key}\":[{$n}]", $keys, array_keys($keys))) . '}';
    $expected = json_decode($map, true);

    foreach (decoded("[{$map},{$map},{$map}]") as $decoded) {
        same($expected, $decoded);
        foreach ($expected as $key => $value) {
            same($value, $decoded[$key]);
            unset($decoded[$key]);
        }
        same([], $decoded);
    }
}

function test_a_list_is_what_array_is_list_says(): void
{
    $hashed = ['key' => 0, 'a', 'b'];
    $popped = [1, 2, 3];
    unset($hashed['key'], $popped[2]);
    $shared = 'x';

    same('[["a","b"],[1,2],{"1":"a","0":"b"},{},{"0":1},["x","x"]]', encoded([
        $hashed,
        $popped,
        [1 => 'a', 0 => 'b'],
        new stdClass(),
        (object) [1],
        [&$shared, &$shared],
    ]));
}

function test_json_serialize_is_called_once(): void
{
    $inner = new Serializes(static fn() => ['n' => 1]);
    $outer = new Serializes(static fn() => $inner);

    $body = (new LaravelEncoder('rabbitmq'))
        ->encode(Job::handler('A@b', $outer))
        ->body();

    same([['n' => 1], 1, 1], [json_decode($body, true)['data'], $outer->calls, $inner->calls]);
    same('{"calls":1}', encoded(new Serializes(static fn(Serializes $itself) => $itself)));
}

function test_an_answer_of_json_serialize_is_freed_once_it_is_written(): void
{
    $alive = new WeakMap();
    $answer = static function () use ($alive): array {
        $made = new stdClass();
        $alive[$made] = true;

        return [count($alive), $made];
    };

    same('[[1,{}],[1,{}]]', encoded([new Serializes($answer), new Serializes($answer)]));
}

function test_an_object_that_comes_twice_is_asked_once_and_never_taken_for_another(): void
{
    $twice = static function (int $number): array {
        $made = new Serializes(static fn(Serializes $itself) => [$number, $itself->calls]);

        return [$made, $made];
    };
    $rows = array_map(static fn(int $number) => new Serializes(static fn() => $twice($number)), [7, 8, 9]);

    same('[[[7,1],[7,1]],[[8,1],[8,1]],[[9,1],[9,1]]]', encoded($rows));
}

function test_an_exception_from_freeing_an_answer_reaches_the_caller(): void
{
    $answer = static fn() => [new class extends stdClass {
        public function __destruct()
        {
            throw new LogicException('mine');
        }
    }];

    thrown(LogicException::class, static fn() => encoded([new Serializes($answer), 1]));
}

function test_an_exception_from_json_serialize_reaches_the_caller(): void
{
    $own = new LogicException('mine');

    holds(
        $own === thrown(LogicException::class, static fn() => encoded([new Serializes(static fn() => throw $own)])),
        'replaced',
    );
}

function test_json_serialize_may_change_what_is_being_encoded(): void
{
    $object = new stdClass();
    $list = [];
    $clear = new Serializes(static function () use (&$list, $object) {
        $list = null;
        unset($object->list, $object->after);

        return array_map(static fn() => str_repeat('z', 40), range(1, 1000))[0][0];
    });
    $list = [$clear, str_repeat('a', mt_rand(40, 40))];
    $object->list = &$list;
    $object->after = str_repeat('b', mt_rand(40, 40));

    same(['list' => ['z', str_repeat('a', 40)], 'after' => str_repeat('b', 40)], json_decode(encoded($object), true));
}

function test_json_serialize_may_resume_a_loop_that_writes_to_what_is_being_encoded(): void
{
    $object = (object) ['first' => 1, 'second' => null];
    $loop = (static function () use ($object) {
        foreach ($object as &$value) {
            $value = 'changed';
            yield;
        }
    })();
    $loop->current();
    $resume = new Serializes(static function () use ($loop) {
        $loop->next();

        return array_map(static fn() => str_repeat('q', 40), range(1, 1000))[0][0];
    });
    $object->second = [$resume, str_repeat('z', mt_rand(40, 40))];

    same(['first' => 'changed', 'second' => ['q', str_repeat('z', 40)]], json_decode(encoded($object), true));
}

function test_a_cycle_that_json_serialize_returns_is_collected(): void
{
    $alive = new WeakMap();
    $cycle = static function () use ($alive): array {
        $owner = new stdClass();
        $inner = new Serializes(static fn() => $owner->rows === [] ? 0 : gc_collect_cycles());
        $owner->rows = [$inner, (object) ['plain' => 1]];
        $alive[$owner] = true;

        return $owner->rows;
    };

    encoded([new Serializes($cycle), new Serializes($cycle)]);
    gc_collect_cycles();

    same(0, count($alive));
}

function test_objects_of_many_classes_each_keep_their_form(): void
{
    $objects = [
        (object) ['a' => 1],
        new class extends stdClass {
            public int $shown = 2;

            protected int $hidden = 3;
        },
        new Serializes(static fn() => 4),
        new Crossqueue\BigInteger('5'),
        new SplFixedArray(1),
        new stdClass(),
    ];

    $once = '{"a":1},{"shown":2},4,5,[null],{}';
    same("[{$once},{$once}]", encoded([...$objects, ...$objects]));
}

function test_json_serialize_may_suspend_its_fiber(): void
{
    $fiber = new Fiber(static fn() => encoded([1, new Serializes(Fiber::suspend(...)), 3]));

    $fiber->start();
    same('"meanwhile"', encoded('meanwhile'));
    $fiber->resume(2);

    same('[1,2,3]', $fiber->getReturn());
}

function test_what_cannot_be_sent_is_refused_by_its_path(): void
{
    $cycle = new stdClass();
    $cycle->again = $cycle;
    $endless = static function () use (&$endless) {
        return new Serializes($endless);
    };
    $refusals = [
        'not valid UTF-8' => "\xff",
        'a resource' => STDIN,
        'an object of ArrayObject' => new ArrayObject(),
        'an object of Crossqueue\Task' => new Task('a'),
        'the enum Unbacked' => Unbacked::Only,
        'not a UUID' => new Uuid('x'),
        'not a decimal' => new Decimal('1,5'),
        'year must be' => new DateTimeImmutable('@999999999999'),
        'ordinary Laravel job class' => new Collection([]),
        'contains itself' => $cycle,
        'keeps returning objects' => $endless(),
    ];

    foreach ($refusals as $reason => $value) {
        $error = thrown(InvalidInputException::class, static fn() => encoded(['at' => [$value]]), $reason);
        holds(str_starts_with($error->getPath(), 'args[0].at[0]'), $error->getMessage());
    }
}

function test_typed_values_print_as_their_text(): void
{
    same('["1.10"] 1.10 a', json_encode([new Decimal('1.10')]) . ' ' . new Decimal('1.10') . ' ' . new Bytes('a'));
}

function test_memory_is_flat_over_many_calls(): void
{
    $encoder = new CeleryEncoder('redis');
    $round = static function (int $calls) use ($encoder): array {
        for ($call = 0; $call < $calls; $call++) {
            $values = [
                ["key{$call}" => (object) ['a' => 1]],
                new DateTime(),
                new Decimal('1'),
                new Serializes(static fn() => []),
            ];
            $plan = $encoder->encode(new Task('a', $values, link: [new Task('b')]));
            [$plan->steps(), Envelope::validate($plan->body())->data(), Envelope::decode($plan->body())->summary()];
            thrown(InvalidInputException::class, static fn() => $encoder->encode(new Task('a', [$values, STDIN])));
        }

        return [memory_get_usage(), resident_bytes()];
    };

    [$before, $after] = [$round(1000), $round(5000)];

    holds(($after[0] - $before[0]) < 30_000 && ($after[1] - $before[1]) < 150_000, json_encode([$before, $after]));
}
