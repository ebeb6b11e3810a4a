<?php

declare(strict_types=1);

namespace Crossqueue;

/** What became of a send that failed. A send that succeeds is stored. */
enum Outcome
{
    /** The broker does not have the message, so sending it again cannot duplicate it. */
    case NotStored;

    /** The broker may have the message. */
    case Unknown;
}

/** Every failure that Crossqueue reports. Its message never holds credentials or task arguments. */
abstract class CrossqueueException extends \RuntimeException
{
    private ?string $kind = null;
    private ?string $reason = null;
    private ?Outcome $outcome = null;
    private ?string $id = null;
    private ?string $path = null;
    private ?string $consequence = null;
    private bool $retryable = false;

    /** The name that this kind of failure has in every language, such as `invalid_input`. */
    final public function getKind(): ?string {}

    /** The cause alone, without the path and the consequence that the message adds. */
    final public function getReason(): ?string {}

    /** What became of the message, when a send failed. */
    final public function getOutcome(): ?Outcome {}

    /** The id of the task, job or message concerned. */
    final public function getId(): ?string {}

    /** Where the offending value is, such as `kwargs.order.lines[2]`. */
    final public function getPath(): ?string {}

    /** What a worker would do with a message that failed validation. */
    final public function getConsequence(): ?string {}

    /** Whether the same call may succeed later without duplicating a message. */
    final public function isRetryable(): bool {}
}

/** A description or value was refused before anything was sent. */
final class InvalidInputException extends CrossqueueException {}

/** A received message cannot be decoded, or a worker could not run it. */
final class InvalidMessageException extends CrossqueueException {}

/** The client's settings are wrong, or do not allow this call. */
final class ConfigurationException extends CrossqueueException {}

/** The broker refused the credentials, or its certificate is not trusted. */
final class AuthenticationException extends CrossqueueException {}

/** The broker could not be reached, or the connection was lost. */
final class ConnectionException extends CrossqueueException {}

/** No queue takes the message. */
final class UnroutableException extends CrossqueueException {}

/** The broker refused the operation. */
final class RejectedException extends CrossqueueException {}

/** The deadline passed. */
final class TimeoutException extends CrossqueueException {}

/** The client was closed, or the operation belongs to the process that forked this one. */
final class ClosedException extends CrossqueueException {}

/** A bug in Crossqueue. */
final class InternalException extends CrossqueueException {}

/** The task failed or was revoked on the worker. */
final class TaskFailedException extends CrossqueueException
{
    private ?string $state = null;
    private ?string $remoteType = null;
    private ?string $remoteModule = null;

    /** @var list<mixed> */
    private array $remoteArguments = [];

    private ?string $remoteTraceback = null;

    /** `FAILURE` or `REVOKED`. */
    public function getState(): ?string {}

    /** The class of the worker's exception, such as `ValueError`. */
    public function getRemoteType(): ?string {}

    /** The module that defines that class. */
    public function getRemoteModule(): ?string {}

    /** @return list<mixed> The arguments of the worker's exception. */
    public function getRemoteArguments(): array {}

    /** The worker's traceback. */
    public function getRemoteTraceback(): ?string {}
}
