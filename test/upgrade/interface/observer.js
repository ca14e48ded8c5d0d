// Loaded into a build with `node --import`. It appends to the file in FACTS_FILE what the build
// registers with Commander, Fastify and Temporal's worker, wherever in its source that happens.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { runInNewContext } from 'node:vm';
import { isMainThread } from 'node:worker_threads';

const found = (name, more) =>
  appendFileSync(process.env.FACTS_FILE, `${JSON.stringify({ name, ...more })}\n`);

function observeCommand(command, parent) {
  const path = `${parent} ${command.name()}`.trim();
  function observeInput(name, input, takes, isNeeded) {
    const requiredIn = isNeeded ? `command ${path}` : undefined;
    found(name, { takes, requiredIn, default: input.defaultValue });
    for (const choice of input.argChoices ?? []) found(`${name} = ${choice}`);
  }
  found(`command ${path}`);
  // A caller knows an argument by its place, and not by its name.
  for (const [index, argument] of command.registeredArguments.entries()) {
    const name = `argument ${path} #${index + 1}`;
    observeInput(name, argument, 'a value', argument.required);
    if (argument.variadic) found(name, { takes: 'several values' });
  }
  for (const option of command.options.filter(({ hidden }) => !hidden)) {
    const takes = option.required ? 'a value' : 'no value';
    for (const flag of [option.long, option.short].filter(Boolean))
      observeInput(`flag ${path} ${flag}`, option, takes, option.mandatory);
  }
  for (const child of command.commands) observeCommand(child, path);
}

function observeWorker({ workflowBundle }) {
  if (!workflowBundle) return;
  const sandbox = { __webpack_module_cache__: {}, AsyncLocalStorage, TextEncoder, TextDecoder };
  runInNewContext(workflowBundle.code ?? readFileSync(workflowBundle.codePath, 'utf8'), sandbox);
  for (const type of Object.keys(sandbox.__TEMPORAL__.importWorkflows())) {
    found(`workflow ${type}`, { shownAs: [type] });
  }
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
      const shownAs = url.replace(/:\w+/g, '').match(/\w+/g) ?? [];
      // The dashboard's pages and forms are for people, who follow its links.
      if (url.startsWith('/dashboard/')) return;
      for (const verb of [method].flat())
        found(`route ${verb} ${url.replace(/:\w+/g, '{}')}`, { shownAs });
    }),
  );
}
