<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use RuntimeException;

/** The message cannot be decoded, routed or given to its class. No retry would help, so it fails at once. */
final class MessageRejectedException extends RuntimeException {}
