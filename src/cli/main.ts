#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { features } from '../app/features.js';
import { printError } from '../platform/cli/output.js';
import { describeError, UsageError } from '../platform/errors.js';
import { VERSION } from '../platform/package.js';
import { appCommand } from './app.js';
import { configCommand } from './config.js';
import { loadContext } from './context.js';
import { doctorCommand } from './doctor.js';
import { healthchecksCommand } from './healthchecks.js';
import { initCommand } from './init.js';
import { demoCommand, upCommand } from './local-stack.js';
import { planCommand } from './plan.js';
import { migrateCommand, processCommands } from './processes.js';
import { statusCommand } from './status.js';
import { runCommand, steerCommands } from './steer.js';
import { whyCommand } from './why.js';

const program = new Command('hookwarden')
  .description('A self-hosted backend for GitHub Apps and bots.')
  .version(VERSION);
const groups = {
  'Set up:': [initCommand(), appCommand()],
  'Run Hookwarden:': [upCommand(), ...processCommands(), migrateCommand()],
  'Steer the workers:': [statusCommand(), planCommand(), runCommand(), ...steerCommands()],
  'Inspect and repair:': [
    whyCommand(),
    ...features.flatMap(({ commands = [] }) => commands.map((create) => create(loadContext))),
  ],
  'Try and check:': [demoCommand(), doctorCommand(), configCommand(), healthchecksCommand()],
};
for (const [heading, commands] of Object.entries(groups)) {
  for (const command of commands)
    program.addCommand(command.helpGroup(command.helpGroup() || heading));
}

/** Commander would exit with 1 for wrong usage, and we promise 2. */
function throwInsteadOfExiting(command: Command) {
  command.exitOverride().showHelpAfterError('Add --help for the usage.');
  command.commands.forEach(throwInsteadOfExiting);
}
throwInsteadOfExiting(program);

// A reader such as `head` may close the pipe early, and a hung-up terminal fails every write.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    printError(error instanceof UsageError ? error.message : describeError(error));
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}

// A connection to a hung service must not keep a finished command alive.
const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));
await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
process.exit();
