<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\ReservedJob;

/** The message as its producer sent it, the same at every attempt and after `queue:retry`. */
trait ReadsMessage
{
    private readonly ReservedJob $reserved;

    /** The original bytes. `getRawBody()` is the envelope that Laravel stores. */
    public function body(): string
    {
        return $this->reserved->body();
    }

    /** @return array<string, mixed> The AMQP properties that are set, such as `reply_to`. */
    public function properties(): array
    {
        return $this->reserved->properties();
    }

    /** @return array<mixed> */
    public function headers(): array
    {
        return $this->reserved->headers();
    }

    public function exchange(): string
    {
        return $this->reserved->exchange();
    }

    /** On Redis, the key of the list that the message came from. */
    public function routingKey(): string
    {
        return $this->reserved->routingKey();
    }

    /**
     * Sends `$body` to the message's `reply_to`, under its correlation id. Anything but a string is sent as JSON.
     *
     * @param array<string, mixed> $properties
     * @param array<mixed> $headers
     */
    public function reply(#[\SensitiveParameter] mixed $body, array $properties = [], array $headers = []): void
    {
        $this->reserved->reply($body, $properties, $headers);
    }
}
