import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const SERVICES = { postgres: 'PostgreSQL', rabbitmq: 'RabbitMQ', temporal: 'Temporal' };

/** Each fault, by name. It does its harm, waits, and puts back what a person would: the process. */
export function faultsOf({ stack, github, processes, traffic, bots }, { downMs, frozenMs }) {
  const { program, env } = stack.rabbitmq.control;
  const rabbitmqctl = (...args) => promisify(execFile)(program, args, { env });
  const faults = {};

  for (const kind of ['server', 'worker']) {
    faults[`kill -9 a ${kind}`] = async () => {
      await processes.kill(kind);
      await sleep(downMs);
      await processes.restart(kind);
    };
  }
  faults['kill -9 each bot'] = async () => {
    for (const index of [0, 1]) await bots().kill(index, downMs / 2);
  };
  for (const [name, title] of Object.entries(SERVICES)) {
    faults[`kill -9 ${title}`] = async () => {
      await stack[name].kill();
      await sleep(downMs);
      await stack[name].start();
    };
    faults[`freeze ${title}`] = async () => {
      stack[name].signal('SIGSTOP');
      await sleep(frozenMs);
      stack[name].signal('SIGCONT');
    };
  }
  faults["wipe RabbitMQ's data"] = async () => {
    await traffic.whileNothingIsOnlyAtTheBroker(() => stack.rabbitmq.wipe());
    await stack.rabbitmq.start();
  };
  faults["raise RabbitMQ's memory alarm"] = async () => {
    await rabbitmqctl('set_vm_memory_high_watermark', 'absolute', '1');
    await sleep(downMs);
    await rabbitmqctl('set_vm_memory_high_watermark', '0.6');
  };
  faults['have GitHub time out, rate-limit and cut off replies'] = async () => {
    const limit = {
      status: 403,
      message: 'You have exceeded a secondary rate limit',
      headers: { 'retry-after': '2' },
    };
    for (const effect of [{ connection: 'hang' }, limit, { connection: 'cut' }]) {
      // Each must meet a request, or it has tested nothing.
      const before = github.requests.length;
      const off = github.addFault(effect);
      do await sleep(downMs / 2);
      while (github.requests.length === before);
      off();
    }
  };
  return faults;
}

/** A rolling deploy: the old servers go on answering and the old workers step aside, until all are stopped. */
export async function upgrade({ migrate, processes }, { downMs }) {
  await migrate();
  const old = await processes.replaceAll();
  await sleep(downMs);
  await Promise.all(old.map((program) => program.kill('SIGTERM')));
}

/** What no guarantee covers: the broker loses its data while it alone holds deliveries. */
export async function sabotage({ stack }, { downMs }) {
  await stack.postgres.kill();
  await sleep(downMs);
  await stack.rabbitmq.wipe();
  await Promise.all([stack.postgres.start(), stack.rabbitmq.start()]);
}
