// Loaded first into each Node process of a launched program, or later into one that is attached to by pid.
//
// `node --inspect` would open a port that every local user can dial, and write its banners among the program's
// output. So a thread of ours (relay.cjs) joins the inspector to a socket in the run's owner-only directory.
'use strict';

const { existsSync } = require('fs');
const { join } = require('path');
const { Worker, isMainThread } = require('worker_threads');

const [RELEASED, LEAVING, LEFT] = [0, 1, 2];
const FAREWELL_MS = 2000;

function startRelay(socketPath) {
  const signals = new Int32Array(new SharedArrayBuffer(12));
  const hello = { pid: process.pid, argv: process.argv };
  const workerData = { socketPath, hello, signals, RELEASED, LEAVING, LEFT };
  // With `stdout` and `stderr` the thread keeps its own, so the program's are not opened before it asks for them.
  const options = { workerData, execArgv: [], env: {}, stdout: true, stderr: true };
  new Worker(join(__dirname, 'relay.cjs'), options).on('error', () => {}).unref();
  leaveBeforeExit(() => {
    Atomics.store(signals, LEAVING, 1);
    Atomics.notify(signals, LEAVING);
    Atomics.wait(signals, LEFT, 0, FAREWELL_MS);
  });
  return signals;
}

// On these three ways out, Node prints "Waiting for the debugger to disconnect..." if one is still there.
function leaveBeforeExit(leave) {
  const { reallyExit, _kill, _fatalException } = process;
  process.reallyExit = (code) => {
    leave();
    return reallyExit.call(process, code);
  };
  process._kill = (pid, signal) => {
    const names = Object.entries(require('os').constants.signals).filter(([, number]) => number === signal);
    const isToUs = [0, -1, process.pid, -process.pid].includes(Number(pid));
    if (signal && isToUs && !names.some(([name]) => process.listenerCount(name))) leave();
    return _kill.call(process, pid, signal);
  };
  process._fatalException = (error, fromPromise) => {
    let isHandled = false;
    try {
      return (isHandled = _fatalException.call(process, error, fromPromise));
    } finally {
      if (!isHandled) leave();
    }
  };
}

// The parent process of `node --test` or `node --watch` has no inspector, and aborts if asked for one.
function onlySupervises() {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  const runsTests = /(^| )--test( |$)/.test(flags) && !/isolation[ =]none/.test(flags);
  return runsTests || /(^| )--watch(-path)?( |=|$)/.test(flags);
}

function holdUntilConfigured({ socketPath, children, nodeOptions }) {
  if (!children) {
    delete process.env.ZXREPL_NODE;
    if (nodeOptions === null) delete process.env.NODE_OPTIONS;
    else process.env.NODE_OPTIONS = nodeOptions;
  }
  if (process.features.inspector && !process.permission && existsSync(socketPath)) {
    Atomics.wait(startRelay(socketPath), RELEASED, 0);
  }
}

module.exports = { startRelay };
if (isMainThread && module.isPreloading && process.env.ZXREPL_NODE && !onlySupervises()) {
  holdUntilConfigured(JSON.parse(process.env.ZXREPL_NODE));
}
