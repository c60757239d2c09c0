// A thread that joins the main thread's inspector to zxrepl's socket, one JSON message a line.
'use strict';

const { Session } = require('inspector');
const { connect } = require('net');
const { workerData } = require('worker_threads');

const { socketPath, hello, signals, RELEASED, LEAVING, LEFT } = workerData;
const session = new Session();
const socket = connect(socketPath);
const workers = new Set();
let unfinished = '';

function send(message) {
  if (message.method === 'Debugger.scriptParsed' && !message.params.url) return; // Each of our requests makes one.
  socket.write(`${JSON.stringify(message)}\n`);
}

function raise(signal) {
  Atomics.store(signals, signal, 1);
  Atomics.notify(signals, signal);
}

function receive({ id, method, params }) {
  session.post(method, params, (error, result) => {
    send(error ? { id, error: { message: error.message.replace(/^Inspector error -?\d+: /, '') } } : { id, result });
    if (method === 'Runtime.runIfWaitingForDebugger') raise(RELEASED);
  });
}

// If zxrepl dies, nobody else will let go of a worker that it has paused.
function leave() {
  for (const sessionId of workers) session.post('NodeWorker.detach', { sessionId }, () => {});
  workers.clear();
  session.disconnect();
  socket.destroy();
  raise(RELEASED);
  raise(LEFT);
}

process.on('exit', leave);
session.connectToMainThread();
session.on('inspectorNotification', send);
session.on('NodeWorker.attachedToWorker', ({ params }) => workers.add(params.sessionId));
session.on('NodeWorker.detachedFromWorker', ({ params }) => workers.delete(params.sessionId));
socket.setEncoding('utf8').on('error', leave).on('close', leave);
socket.on('data', (text) => {
  const lines = text.split('\n');
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  for (const line of lines) receive(JSON.parse(line));
});
send({ method: 'zxrepl.hello', params: hello });
Promise.resolve(Atomics.waitAsync(signals, LEAVING, 0).value).then(leave);
