import { Command } from 'commander';
import type { Explanation } from '../contracts/why.js';
import { parseReference, REFERENCE_FORMS } from '../core/why/reference.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { connect } from '../sdk/client.js';

export function whyCommand() {
  return new Command('why')
    .description('say what state a thing is in, why, and what is next; exits 1 if it is not known')
    .argument('<thing>', REFERENCE_FORMS)
    .addOption(jsonOption())
    .action(async (thing: string, flags: JsonFlag) => {
      // Wrong usage is reported as such, even when no server is running.
      parseReference(thing);
      const answer = await (await connect()).why(thing);
      report(flags, answer, () => describe(answer));
      if (answer.kind === 'unknown') process.exitCode = 1;
    });
}

function describe({ subject, state, why: reasons, next, commands }: Explanation): string[] {
  const steps = next.flatMap(({ what, when }) => [`- ${what}`, `  ${when}`]);
  const tries = commands.flatMap(({ command, does }) => [`  ${command}`, `    ${does}`]);
  return [
    subject,
    `State: ${state}`,
    '',
    'Why:',
    ...reasons.map((reason) => `- ${reason}`),
    '',
    ...(steps.length > 0 ? ['Next:', ...steps] : ['Nothing more is planned for it.']),
    ...(tries.length > 0 ? ['', 'Try:', ...tries] : []),
  ];
}
