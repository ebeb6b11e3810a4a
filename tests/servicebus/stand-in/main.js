// A stand-in for Azure Service Bus. `lab servicebus` runs it, with a folder of certificates.

const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { text } = require("node:stream/consumers");

const amqp = require("./amqp");
const { Queue } = require("./queue");

const queues = new Map();
const tls = {
  key: readFileSync(`${process.argv[2]}/server.key`),
  cert: readFileSync(`${process.argv[2]}/server.pem`),
};

function nameIn(request) {
  return new URL(request.url, "http://localhost").pathname.split("/").at(-1);
}

/** Azure's management API, through which kombu creates a queue and then asks for its size. */
async function manage(request, response) {
  const name = nameIn(request);
  const lock = /LockDuration>PT(?:(\d+)M)?(?:(\d+)S)?/.exec(await text(request));
  const exists = queues.has(name);
  if (request.method === "PUT" && !exists) {
    queues.set(name, new Queue({ lockSeconds: 60 * (lock[1] ?? 0) + Number(lock[2] ?? 0) }));
  }
  const [found, missing] = request.method === "PUT" ? [409, 201] : [200, 404];
  response.writeHead(exists ? found : missing, { "Content-Type": "application/atom+xml" });
  response.end(`<entry xmlns="http://www.w3.org/2005/Atom"><title type="text">${name}</title>
    <content type="application/xml">
      <QueueDescription xmlns="http://schemas.microsoft.com/netservices/2010/10/servicebus/connect">
        <MessageCount>${queues.get(name)?.ready.length ?? 0}</MessageCount>
      </QueueDescription>
    </content></entry>`);
}

/** For tests: PUT /NAME makes a queue from JSON settings, and GET /NAME tells its history. */
async function control(request, response) {
  const name = nameIn(request);
  if (request.method === "PUT") queues.set(name, new Queue(JSON.parse(await text(request))));
  response.writeHead(queues.has(name) ? 200 : 404);
  response.end(JSON.stringify(queues.get(name)?.history));
}

const servers = [
  amqp.listen(queues, tls),
  https.createServer(tls, manage).listen(8443, "127.0.0.1"),
  http.createServer(control).listen(8080, "127.0.0.1"),
];
Promise.all(servers.map((server) => once(server, "listening"))).then(() => console.log("ready"));
