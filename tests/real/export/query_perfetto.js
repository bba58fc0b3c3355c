// query_perfetto.js FOLDER TRACE SQL...: loads a trace in Perfetto's own trace processor, in the
// WebAssembly build that its UI uses, and prints the answer to each query, which must be one string.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const [folder, trace, ...queries] = process.argv.slice(2);

// From trace_processor.proto.
const RPC = { seq: 1, request: 2, fatal: 5, append: 101, query: 103 };
const METHOD = { append: 1, finalize: 2, query: 3 };
const REPLY = { append: 201, query: 203, finalize: 212 };

const varint = (value) =>
  value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
const integerField = (field, value) => Buffer.from([...varint(field * 8), ...varint(value)]);
const bytesField = (field, bytes) =>
  Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);

// The values of one field of a message whose fields are all integers or bytes.
function fieldsOf(message, wanted) {
  const found = [];
  let at = 0;
  const takeVarint = () =>
    message[at++] < 128 ? message[at - 1] : message[at - 1] - 128 + 128 * takeVarint();
  while (at < message.length) {
    const key = takeVarint();
    const number = takeVarint();
    const size = key % 8 === 2 ? number : 0;
    if (key >> 3 === wanted) found.push(message.subarray(at, at + size));
    at += size;
  }
  return found;
}

// The engine expects to be a web worker.
async function startEngine() {
  const worker = {
    ...{ console, performance, crypto: require("node:crypto").webcrypto, URL },
    ...{ TextDecoder, TextEncoder, Uint8Array, ArrayBuffer, setTimeout, clearTimeout },
    WorkerGlobalScope: class {},
    location: { href: "file:///" },
    XMLHttpRequest: class {
      open(_, name) {
        this.response = fs.readFileSync(path.join(folder, path.basename(name)));
      }
      send() {}
    },
  };
  worker.self = worker;
  vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);
  await new Promise(setImmediate);
  let replies = [];
  let sequence = 0;
  const port = { postMessage: (bytes) => replies.push(bytes) };
  worker.onmessage({ data: port });
  return (method, ...fields) => {
    replies = [];
    const request = [
      integerField(RPC.seq, ++sequence),
      integerField(RPC.request, METHOD[method]),
      ...fields,
    ];
    port.onmessage({ data: bytesField(1, Buffer.concat(request)) });
    return fieldsOf(Buffer.concat(replies), 1).flatMap((reply) => {
      throwIfAny(fieldsOf(reply, RPC.fatal));
      return fieldsOf(reply, REPLY[method]);
    });
  };
}

function throwIfAny(errors) {
  if (errors.some((error) => error.length)) throw new Error(errors.join("\n"));
}

startEngine().then((call) => {
  throwIfAny(
    call("append", bytesField(RPC.append, fs.readFileSync(trace))).flatMap((reply) =>
      fieldsOf(reply, 2),
    ),
  );
  throwIfAny(call("finalize").flatMap((reply) => fieldsOf(reply, 1)));
  for (const sql of queries) {
    const results = call("query", bytesField(RPC.query, bytesField(1, Buffer.from(sql))));
    throwIfAny(results.flatMap((result) => fieldsOf(result, 2)));
    const batches = results.flatMap((result) => fieldsOf(result, 3));
    const strings = Buffer.concat(batches.flatMap((batch) => fieldsOf(batch, 5)));
    process.stdout.write(strings.toString().replaceAll("\0", "\n"));
  }
});
