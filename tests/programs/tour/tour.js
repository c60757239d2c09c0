// The conformance suite's program. Its first argument names a scene; comments mark the lines that tests name.

const fs = require('fs');
const readline = require('readline');

class Point {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
}

function square(n) {
  const result = n * n; // @square
  return result;
}

function total(count) {
  let sum = 0; // @begin
  const point = new Point(3, 4);
  const name = 'zx';
  for (let i = 0; i < count; i++) {
    // @comment
    const part = square(i); // @call
    sum += part; // @add
  }
  console.log(`sum ${sum}`); // @print
  if (sum < 0) { // @printed
    console.log('never'); // @never
  }
  return sum;
}

function portrait(words) {
  for (const each of words) {
    console.log(`[${each}]`);
  }
  console.log(process.env.TOUR_WORD, process.cwd());
  console.error('to stderr');
  process.exit(3);
}

async function echo() {
  let lines = 0;
  process.stdout.write('Name? ');
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (lines++ === 0) console.log(`Hello ${line}`);
  }
  console.log(`${lines - 1} more`);
}

function noise() {
  for (let n = 0; n < 3000; n++) {
    console.log(`line ${n}`);
  }
  process.stdout.write(Buffer.from('\x1b[31mred\x1b[0m \xff\r\n', 'latin1'));
}

function crash(code) {
  return JSON.parse('{'); // @crash
}

function tick(n) {
  fs.writeFileSync('ticks', ''); // @tick
}

function spin() {
  let n = 0;
  console.log('spinning');
  setInterval(() => tick(n++), 5);
}

function forever() {
  while (true) {}
}

function bottom() {
  const text = 'x'.repeat(5_000_000);
  const numbers = Array.from({ length: 1_000_000 }, (_, index) => index);
  const cycle = [];
  cycle.push(cycle);
  const small = 7;
  return small; // @bottom
}

function dive(depth) {
  if (depth === 0) {
    return bottom();
  }
  return dive(depth - 1) + 1;
}

function main(scene, words) {
  if (scene === 'sum') {
    total(5); // @total
  } else if (scene === 'portrait') {
    portrait(words);
  } else if (scene === 'crash') {
    crash(7);
  } else if (scene === 'killed') {
    process.kill(process.pid, 'SIGKILL');
  } else if (scene === 'monsters') {
    dive(5000);
  } else {
    ({ echo, noise, spin, forever })[scene]();
  }
}

main(process.argv[2], process.argv.slice(3));
