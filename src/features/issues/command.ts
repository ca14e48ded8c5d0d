import { Command, Option } from 'commander';
import {
  ISSUE_KINDS,
  ISSUE_PRIORITIES,
  type IssueItem,
  type IssueWithBody,
} from '../../contracts/issues.js';
import { listCommand } from '../../platform/cli/list.js';
import { jsonOption, relativeTime, report, type JsonFlag } from '../../platform/cli/output.js';
import { UsageError } from '../../platform/errors.js';
import { connect } from '../../sdk/client.js';

const ISSUE_ARGUMENT = "the issue's id, or owner/name#number";
const MAX_TITLE_CHARS = 50;

const issues = async () => (await connect()).issues;
const nameOf = ({ repository, number }: Pick<IssueItem, 'repository' | 'number'>) =>
  `${repository ?? '?'}#${number ?? '?'}`;

export function issuesCommand() {
  const command = new Command('issues').description(
    'list and show issues with their model-labelled classification, and retry those set aside',
  );
  const list = listCommand(async (flags) => (await issues()).list(flags), {
    ID: (issue) => issue.id,
    ISSUE: nameOf,
    STATE: (issue) => issue.state,
    TITLE: (issue) => shortTitle(issue.title),
    'MODEL-LABELLED': ({ classification: label }) =>
      label && `${label.kind}, ${label.priority}, ${label.component}: ${label.summary}`,
  })
    .addOption(new Option('--state <state>').choices(['open', 'closed', 'all']))
    .addOption(new Option('--kind <kind>', 'model-labelled').choices(ISSUE_KINDS))
    .addOption(new Option('--priority <priority>', 'model-labelled').choices(ISSUE_PRIORITIES))
    .option('--label <label>', 'a label on GitHub')
    .option('--author <login>');
  command.addCommand(list, { isDefault: true });

  command
    .command('show')
    .description('an issue with its classification and its body')
    .argument('<issue>', ISSUE_ARGUMENT)
    .addOption(jsonOption())
    .action(async (reference: string, flags: JsonFlag) => {
      const issue = await (await issues()).get(await idOf(reference));
      report(flags, issue, () => describeIssue(issue));
    });

  command.addCommand(
    listCommand(async (flags) => (await issues()).listSetAside(flags), {
      ID: (job) => job.id,
      ISSUE: nameOf,
      TITLE: (job) => shortTitle(job.title),
      'SET ASIDE': (job) => relativeTime(job.setAsideAt),
      'LAST ERROR': (job) => job.lastError,
    })
      .name('set-aside')
      .description('list the issues that the explainer has given up on'),
  );

  command
    .command('retry')
    .description('have the explainer try again an issue that was set aside')
    .argument('[issue]', ISSUE_ARGUMENT)
    .option('--all', 'every issue that was set aside')
    .addOption(jsonOption())
    .action(async (reference: string | undefined, flags: JsonFlag & { all?: true }) => {
      if ((reference === undefined) === (flags.all === undefined)) {
        throw new UsageError(
          'Give either an issue or --all. `hookwarden issues set-aside` lists them.',
        );
      }
      const { retry, retryAll } = await issues();
      const result = await (reference === undefined ? retryAll() : retry(await idOf(reference)));
      report(flags, result, () => [`Put back in line: ${result.retried}.`]);
    });
  return command;
}

async function idOf(reference: string): Promise<string> {
  if (/^\d+$/.test(reference)) return reference;
  const [, repository, number] = /^([^/]+\/[^/#]+)#(\d+)$/.exec(reference) ?? [];
  if (repository === undefined) {
    throw new UsageError(`${JSON.stringify(reference)} is not ${ISSUE_ARGUMENT}.`);
  }
  const [issue] = (await (await issues()).list({ repository, number: Number(number) })).items;
  if (!issue) throw new Error(`There is no issue ${reference}. \`hookwarden issues\` lists them.`);
  return issue.id;
}

function shortTitle(title: string | null): string | null {
  const characters = Array.from(title ?? '');
  if (characters.length <= MAX_TITLE_CHARS) return title;
  return `${characters.slice(0, MAX_TITLE_CHARS - 1).join('')}…`;
}

function describeIssue(issue: IssueWithBody): string[] {
  // The margin keeps a body from passing for one of the lines above it.
  const body = issue.body?.split(/\r?\n/).map((line) => `| ${line.replaceAll('\t', '    ')}`);
  return [
    `${nameOf(issue)} (${issue.removed ?? issue.state}): ${issue.title ?? 'untitled'}`,
    ...(issue.url === null ? [] : [issue.url]),
    `By ${issue.author ?? 'an unknown author'}. Labels: ${issue.labels.join(', ') || 'none'}.`,
    '',
    ...describeClassification(issue),
    ...(body ? ['', ...body] : []),
  ];
}

function describeClassification({ id, classification, explainerJob }: IssueWithBody): string[] {
  if (classification === null) {
    const why = {
      waiting: ' It waits for the model.',
      set_aside: ` It was set aside. Run \`hookwarden issues retry ${id}\`.`,
    };
    return [`This text has no classification.${explainerJob ? why[explainerJob] : ''}`];
  }
  const { model, explainedAt, inputCut } = classification;
  return [
    `Model-labelled by ${model}, ${relativeTime(explainedAt)}${inputCut ? ', from the start of the text' : ''}:`,
    ...(['kind', 'priority', 'component', 'summary'] as const).map(
      (field) => `  ${field.padEnd(11)}${classification[field]}`,
    ),
  ];
}
