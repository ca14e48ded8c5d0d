import { Command } from 'commander';
import type { Check } from '../contracts/doctor.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { loadContext } from './context.js';

export function doctorCommand() {
  return new Command('doctor')
    .description(
      'check the services, the credentials, the hook and the clock; exits 1 on a failure',
    )
    .addOption(jsonOption())
    .action(async (flags: JsonFlag) => {
      const { config, log } = loadContext();
      const { runDoctor } = await import('../app/doctor/doctor.js');
      const result = await runDoctor(config, log);
      report(flags, result, () => describeChecks(result.checks));
      if (result.status === 'failed') process.exitCode = 1;
    });
}

function describeChecks(checks: Check[]): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const line = (status: string, name: string, words: string) =>
    `${status.padEnd(7)}  ${name.padEnd(width)}  ${words.replaceAll('\n', ' ')}`;
  const tally = ['ok', 'warning', 'failed', 'skipped'].flatMap((status) => {
    const count = checks.filter((check) => check.status === status).length;
    return count === 0 ? [] : `${count} ${status}`;
  });
  return [
    ...checks.flatMap(({ name, status, detail, fix }) => [
      line(status === 'failed' ? 'FAILED' : status, name, detail),
      ...(fix === null ? [] : [line('', '', `Fix: ${fix}`)]),
    ]),
    '',
    `${tally.join(', ')}.`,
  ];
}
