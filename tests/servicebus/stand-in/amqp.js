// The part of Service Bus's AMQP 1.0 that the Java and Python SDKs use to send and receive.

const { createHmac } = require("node:crypto");
const rhea = require("rhea");

const { types } = rhea;
const KEY = "lab-key";
const BEARER_TOKEN = "lab-token";
const TIMESTAMP = 0x83;

const refuse = (condition) => ({ stored: false, answer: reject(condition) });
const reject = (condition) => (context) => {
  context.delivery.reject({ condition, description: `The stand-in answers ${condition}.` });
};
const accept = ({ delivery }) => delivery.accept();

/** Whether a transfer's messages are stored, and what their sender then hears. */
const FATES = {
  none: { stored: true, answer: accept },
  slow: { stored: true, answer: (context) => setTimeout(accept, 500, context) },
  silence: { stored: true, answer() {} },
  cut: { stored: true, answer: ({ connection }) => connection.socket.destroy() },
  internal: { stored: true, answer: reject("amqp:internal-error") },
  busy: refuse("com.microsoft:server-busy"),
  full: refuse("amqp:resource-limit-exceeded"),
  oversize: refuse("amqp:link:message-size-exceeded"),
  unbatchable: refuse("amqp:not-allowed"),
};

/** `queue`, `queue/$management` or `$cbs`, from a bare path or a URL. */
function pathOf(terminus) {
  return terminus.address.replace(/^\w+:\/\/[^/]+\/(x\.net\/)?/, "");
}

function isNode(path) {
  return path === "$cbs" || path.endsWith("/$management");
}

/** Answers an attach, and returns its queue. Service Bus attaches with no terminus to refuse. */
function attach(link, path, queues) {
  const name = path.replace("/$management", "");
  const queue = queues.get(name);
  if (queue || path === "$cbs") {
    link.set_source(link.source ?? {});
    link.set_target(link.target ?? {});
    link.local.attach.snd_settle_mode = link.snd_settle_mode;
    link.local.attach.max_message_size = queue?.maxMessageBytes;
  } else {
    const description = `The messaging entity 'sb://localhost/${name}' could not be found.`;
    link.close({ condition: "amqp:not-found", description });
  }
  return queue;
}

function onProducer({ receiver }, queues) {
  const path = pathOf(receiver.target);
  const queue = attach(receiver, path, queues);
  if (path === "$cbs") {
    receiver.on("message", putToken);
  } else if (queue) {
    receiver.on("message", (context) => (isNode(path) ? renewLocks : transfer)(context, queue));
  }
}

function transfer(context, queue) {
  const messages = context.format ? unbatch(context.message) : [context.message];
  const tooLarge = context.format && context.message.length > queue.maxMessageBytes;
  const fate = FATES[tooLarge ? "oversize" : (queue.faults.shift() ?? "none")];
  queue.history.transfers.push(messages.map((message) => message.message_id));
  for (const message of fate.stored ? messages : []) queue.store(message);
  fate.answer(context);
}

/** A batch is a message whose data sections are messages. */
function unbatch(bytes) {
  const { content } = rhea.message.decode(bytes).body;
  return [content].flat().map((section) => rhea.message.decode(section));
}

function onConsumer({ sender }, queues) {
  const path = pathOf(sender.source);
  const queue = attach(sender, path, queues);
  if (!queue || isNode(path)) return;

  // rhea lowers a link's credit only when it writes, which is after `send` returns.
  let sent = 0;
  const consumer = {
    hasCredit: () => sender.is_open() && sender.credit + sender.delivery_count > sent,
    deliver({ message, story, number }, token, lockedUntil) {
      const annotations = {
        "x-opt-sequence-number": types.wrap_long(number),
        "x-opt-enqueued-time": story.deliveredAt[0],
        "x-opt-locked-until": lockedUntil,
      };
      const header = { delivery_count: story.deliveredAt.length - 1 };
      sent = Math.max(sent, sender.delivery_count) + 1;
      sender.send({ ...message, ...header, message_annotations: annotations }, swapGuid(token));
    },
  };
  const token = ({ delivery }) => swapGuid(delivery.tag).toString("hex");
  queue.consumers.add(consumer);
  sender.on("sendable", () => queue.pump());
  sender.on("sender_draining", () => setImmediate(drained, sender));
  sender.on("sender_close", () => queue.consumers.delete(consumer));
  sender.on("released", (context) => queue.abandon(token(context)));
  sender.on("accepted", (context) => {
    queue.complete(token(context));
    context.delivery.update(true, rhea.message.accepted().described());
  });
}

function drained(sender) {
  sender.set_drained(true);
  sender.connection._register();
}

/** A delivery tag is the lock token in .NET's byte order. */
function swapGuid(bytes) {
  const order = [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15];
  return Buffer.from(order.map((index) => bytes[index]));
}

function putToken(context) {
  const [code, text] = isValid(context.message.body)
    ? [202, "Accepted"]
    : [401, "InvalidSignature"];
  reply(context, { "status-code": types.wrap_int(code), "status-description": text });
}

function isValid(token) {
  const fields = /sr=(?<sr>[^&]+)&sig=(?<sig>[^&]+)&se=(?<se>\d+)/.exec(token)?.groups;
  if (!fields) return token === BEARER_TOKEN;
  const signature = createHmac("sha256", KEY).update(`${fields.sr}\n${fields.se}`).digest("base64");
  return signature === decodeURIComponent(fields.sig);
}

function renewLocks(context, queue) {
  const ends = context.message.body["lock-tokens"].map((token) =>
    queue.renew(token.toString("hex")),
  );
  if (ends.includes(undefined)) {
    const errorCondition = "com.microsoft:message-lock-lost";
    reply(context, { statusCode: types.wrap_int(410), errorCondition });
  } else {
    const expirations = types.wrap_array(ends.map(Number), TIMESTAMP);
    reply(context, { statusCode: types.wrap_int(200) }, { expirations });
  }
}

function reply({ session, receiver, message, delivery }, properties, body) {
  delivery.accept();
  session
    .find_sender((sender) => sender.source.address === receiver.target.address && sender.is_open())
    .send({ correlation_id: message.message_id, application_properties: properties, body });
}

/** Serves the queues over TLS, on the port that both SDKs assume. */
function listen(queues, tls) {
  const container = rhea.create_container({ autoaccept: false, max_frame_size: 65536 });
  container.sasl_server_mechanisms.enable_anonymous();
  container.sasl_server_mechanisms.MSSBCBS = container.sasl_server_mechanisms.ANONYMOUS;
  container.on("receiver_open", (context) => onProducer(context, queues));
  container.on("sender_open", (context) => onConsumer(context, queues));
  container.on("error", (error) => console.error(error));
  return container.listen({ host: "127.0.0.1", port: 5671, transport: "tls", ...tls });
}

module.exports = { listen };
