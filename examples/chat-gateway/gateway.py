"""A chat gateway that hands messages to Laravel, with nothing but a RabbitMQ client.

python gateway.py amqp://localhost
php artisan queue:work inbox --queue=chat
"""

import json
import sys

import pika

DATA = {
    "payload": {"from": "张伟", "text": "你好，我的订单发货了吗？"},
    "extra": {"channel": "wechat", "message_id": 7243985610293847561},
}

with pika.BlockingConnection(pika.URLParameters(sys.argv[1])) as connection:
    channel = connection.channel()
    channel.confirm_delivery()
    channel.queue_declare("chat", durable=True)
    properties = pika.BasicProperties(content_type="application/json", delivery_mode=2)

    # The first names its handler, which `allow` admits. The second goes to the queue's `fallback`.
    for message in ({"job": "App\\Jobs\\GatewayJob@handle", "data": DATA}, DATA):
        body = json.dumps(message, ensure_ascii=False).encode()
        channel.basic_publish("", "chat", body, properties, mandatory=True)
