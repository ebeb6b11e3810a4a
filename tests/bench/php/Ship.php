<?php

declare(strict_types=1);

namespace Bench;

use RuntimeException;

/** A job class, and the peer: its payload, made and read with the calls that Laravel uses. It signs nothing. */
final class Ship
{
    private const CIPHER = 'aes-256-cbc';

    public function __construct(
        public int $id,
        public string $tenant,
        public array $items,
    ) {}

    public function encode(?string $key): string
    {
        [$id, $command] = [uuid(), serialize($this)];

        return json_encode([
            'uuid' => $id,
            'id' => $id,
            'displayName' => self::class,
            'job' => 'Illuminate\Queue\CallQueuedHandler@call',
            'data' => [
                'commandName' => self::class,
                'command' => $key === null ? $command : self::encrypt($command, $key),
            ],
            'attempts' => 0,
        ], JSON_FLAGS);
    }

    public static function decode(string $body, ?string $key): array
    {
        $command = json_decode($body, true)['data']['command'];
        $command = $key === null ? $command : self::decrypt($command, $key);

        return (array) unserialize($command, ['allowed_classes' => [self::class]]);
    }

    private static function encrypt(string $command, string $key): string
    {
        $iv = random_bytes(16);
        [$value, $iv] = [openssl_encrypt(serialize($command), self::CIPHER, $key, 0, $iv), base64_encode($iv)];
        $mac = hash_hmac('sha256', $iv . $value, $key);

        return base64_encode(json_encode(['iv' => $iv, 'value' => $value, 'mac' => $mac, 'tag' => ''], JSON_FLAGS));
    }

    private static function decrypt(string $sealed, string $key): string
    {
        ['iv' => $iv, 'value' => $value, 'mac' => $mac] = json_decode(base64_decode($sealed, true), true);
        if (!hash_equals(hash_hmac('sha256', $iv . $value, $key), $mac)) {
            throw new RuntimeException('the MAC is wrong');
        }

        return unserialize(openssl_decrypt($value, self::CIPHER, $key, 0, base64_decode($iv, true)));
    }
}
