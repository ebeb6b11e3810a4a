<?php

// The new app's public/index.php: one page, which uses the facade and the queue driver.

declare(strict_types=1);

use App\Jobs\SendInvoice;
use Crossqueue\Task;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Queue;

require __DIR__ . '/../vendor/autoload.php';

$app = require __DIR__ . '/../bootstrap/app.php';
$app->make('router')->get('/', static function (): string {
    $sum = Celery::send(new Task('tasks.add', [2, 3]))->get(timeout: 120);
    Queue::connection('inbox')->push(new SendInvoice($sum));

    return "2 + 3 = {$sum}";
});
$app->make(Kernel::class)->handle(Request::capture())->send();
