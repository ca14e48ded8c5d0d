// Loaded into a build with `node --import`. It appends to the file in NAMES_FILE each name that the
// build registers with Commander, Fastify and Temporal's worker, wherever in its source that happens.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { runInNewContext } from 'node:vm';
import { isMainThread } from 'node:worker_threads';

const found = (name) => appendFileSync(process.env.NAMES_FILE, `${name}\n`);

function observeCommand(command, parent) {
  const path = `${parent} ${command.name()}`.trim();
  const choices = (name, { argChoices = [] }) =>
    argChoices.forEach((choice) => found(`${name} = ${choice}`));
  for (const name of [command.name(), ...command.aliases()]) {
    found(`command ${`${parent} ${name}`.trim()}`);
  }
  // A caller knows an argument by its place, and not by its name.
  for (const [index, argument] of command.registeredArguments.entries()) {
    found(`argument ${path} #${index + 1}`);
    if (!argument.required) found(`argument ${path} #${index + 1} left out`);
    choices(`argument ${path} #${index + 1}`, argument);
  }
  for (const option of command.options) {
    for (const flag of [option.long, option.short].filter(Boolean)) {
      found(`flag ${path} ${flag}`);
      choices(`flag ${path} ${flag}`, option);
    }
  }
  for (const child of command.commands) observeCommand(child, path);
}

function observeWorker({ taskQueue, activities = {}, workflowBundle }) {
  found(`task-queue ${taskQueue}`);
  for (const name of Object.keys(activities)) found(`activity ${name}`);
  if (!workflowBundle) return;
  const sandbox = { __webpack_module_cache__: {}, AsyncLocalStorage, TextEncoder, TextDecoder };
  runInNewContext(workflowBundle.code ?? readFileSync(workflowBundle.codePath, 'utf8'), sandbox);
  for (const type of Object.keys(sandbox.__TEMPORAL__.importWorkflows())) found(`workflow ${type}`);
}

function before(object, method, observe) {
  const original = object[method];
  object[method] = function (...args) {
    observe(this, ...args);
    return original.apply(this, args);
  };
}

if (isMainThread) {
  const fromBuild = createRequire(process.argv[1]);
  before(fromBuild('commander').Command.prototype, 'parseAsync', (program) =>
    observeCommand(program, ''),
  );
  before(fromBuild('@temporalio/worker').Worker, 'create', (_class, options) =>
    observeWorker(options),
  );
  subscribe('fastify.initialization', ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url }) => {
      for (const verb of [method].flat()) found(`route ${verb} ${url.replace(/:\w+/g, '{}')}`);
    }),
  );
}
