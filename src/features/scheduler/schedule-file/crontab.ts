import { shellWord } from '../../../platform/text/shell-word.js';
import { CronError, parseCron } from '../../../core/time/rules/cron.js';
import { isTimeZone } from '../../../core/time/rules/time-zone.js';
import { MAX_FILE_KIB } from './load.js';

export interface Note {
  /** Null for one about the whole file. */
  line: number | null;
  message: string;
}

const VARIABLE = /^["']?([A-Za-z_]\w*)["']?\s*=\s*(.*)$/;
const TASK = /^(@\S+|(?:\S+\s+){4}\S+)\s+(.+)$/;
/** No program has these names, so a command that starts with one comes from a system crontab. */
const USUAL_USER = /^(root|www-data|nobody|daemon|ubuntu|ec2-user|pi)\s/;
/** Words that come before the program which a task is about. */
const WRAPPERS =
  /^(-.*|\d+[smh]?|.*=.*|.*\.lock|\.|source|sudo|env|nice|ionice|nohup|flock|timeout|chronic|exec|(ba|z|da)?sh|python[\d.]*|php[\d.]*|perl|ruby|node)$/;

const TO_DOTENV = "Put it in the project's .env, which every command gets.";
const VARIABLE_ADVICE = new Map([
  [
    'MAILTO',
    'No mail is sent. Output is in `hookwarden schedule logs`, and a failure raises an alert.',
  ],
  ['MAILFROM', 'No mail is sent.'],
  [
    'SHELL',
    "Commands run under /bin/sh. Write one that needs another shell as a list, such as [bash, -c, '…'].",
  ],
  ['HOME', `Commands start in the project's folder, whatever this is. ${TO_DOTENV}`],
  [
    'TZ',
    `It is the commands' zone, and not that of their times. ${TO_DOTENV} For the times, set \`timezone\`.`,
  ],
  ['RANDOM_DELAY', 'Tasks start on time. Begin a command with `sleep` if it must wait.'],
]);

const GENERAL_NOTES = [
  'Each task is ended after 1 h, our default timeout, where cron has none. Give a longer task a `timeout`, such as 6h.',
  "Commands start in the project's folder, and not in the home folder. A project runs one task at a time, so give a long task a project of its own.",
];

/** Characters that a terminal or an editor would change are escaped, which needs double quotes. */
const HIDDEN = /[^\S ]|\p{C}/gu;
const hex = (char: string) => `\\U${(char.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;
const quote = (text: string) =>
  text.search(HIDDEN) === -1
    ? `'${text.replaceAll("'", "''")}'`
    : `"${text.replace(/["\\]/g, '\\$&').replace(HIDDEN, hex)}"`;
const comment = (text: string) => `  ${text.replace(HIDDEN, ' ')}`.trimEnd();

/** In cron, `\%` is a percent sign. Any other ends the command, also after two backslashes, and the rest is its input. */
function readCommand(typed: string): { command: string; hasInput: boolean } {
  const [command = '', ...input] = typed
    .split(/(?<=(?<!\\)(?:\\\\)*)%/)
    .map((part) => part.replaceAll('\\%', '%'));
  if (input.length === 0) return { command, hasInput: false };
  const lines = input.at(-1) === '' ? input.slice(0, -1) : input;
  const printed = `printf '%s\\n' ${lines.map(shellWord).join(' ')}`;
  return { command: `${printed} | sh -c ${shellWord(command)}`, hasInput: true };
}

/** After the program that it runs. */
function nameOf(command: string): string {
  const words = command.replace(/\b(cd|test|sleep)\s[^&|;]*[&|;]+/g, '').split(/[\s;&|(){}'"]+/);
  const program = words
    .map((word) => word.slice(word.lastIndexOf('/') + 1))
    .find((word) => /^\w/.test(word) && !WRAPPERS.test(word));
  return (
    program
      ?.replace(/\.\w+$/, '')
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^A-Za-z0-9]+/, '')
      .slice(0, 60) || 'task'
  );
}

/** A schedule file with a task for each line that can be one. Every other line gets a note, or stays as a comment. */
export function importCrontab(
  text: string,
  options: { hostZone: string | undefined; hasUsers: boolean },
): { schedule: string; notes: Note[] } {
  const lines = text.split('\n').map((line) => line.trim());
  const hasUsers =
    options.hasUsers ||
    lines.some((line) => /^[\d*@]/.test(line) && USUAL_USER.test(TASK.exec(line)?.[2] ?? ''));
  const hostZone = options.hostZone && isTimeZone(options.hostZone) ? options.hostZone : undefined;
  const notes: Note[] = [];
  const body: string[] = [];
  const ids = new Set<string>();
  let zone = hostZone;
  let fileZone: string | undefined;

  function readVariable(name: string, typed: string): string | undefined {
    if (name !== 'CRON_TZ')
      return `The variable ${name} is not carried over. ${VARIABLE_ADVICE.get(name) ?? TO_DOTENV}`;
    const value = typed.replace(/^(["'])(.*)\1$/, '$2');
    zone = isTimeZone(value) ? value : hostZone;
    return value === '' || zone === value
      ? undefined
      : `CRON_TZ is not an IANA time zone, so the host's is used. Correct \`timezone\` in the result.`;
  }

  function addTask(expression: string, rest: string): string[] {
    const [, user, typed = ''] = (hasUsers ? /^(\S+)\s*(.*)$/ : /^()(.*)$/).exec(rest) ?? [];
    const { command, hasInput } = readCommand(typed);
    if (typed === '')
      return ['It has a user and no command, and is left out. Add its task by hand.'];
    const name = nameOf(typed);
    let id = name;
    for (let count = 2; ids.has(id); count++) id = `${name}-${count}`;
    ids.add(id);
    const ownZone = zone ?? 'UTC';
    fileZone ??= ownZone;
    body.push(
      `  - id: ${quote(id)}`,
      `    cron: ${quote(expression)}`,
      `    command: ${quote(command)}`,
    );
    if (ownZone !== fileZone) body.push(`    timezone: ${ownZone}`);
    return [
      zone === undefined && "The host's zone is not known, so UTC is used. Correct `timezone`.",
      user &&
        `It ran as ${user}, and will run as the worker's user. If that matters, leave it in cron.`,
      hasInput &&
        'As in cron, the text after its first % is the input of the command. If a percent sign was meant, as for `date`, it never worked: type the command again.',
      /[\u00a0“”‘’]/.test(typed) &&
        'Its command has a no-break space or a curly quote, which the shell takes for a letter. Type it again.',
      typed.includes('\\\\') &&
        'Its two backslashes are kept, as cronie keeps them. The cron of Debian and the BSDs passes only one on, so check the command.',
      expression.includes('~') &&
        'Its ~ gets one fixed time, and not a new one at each start. `hookwarden schedule preview` shows it.',
    ].filter((note): note is string => Boolean(note));
  }

  function readLine(line: string): string[] {
    const [, variable, value = ''] = VARIABLE.exec(line) ?? [];
    // A value may be a secret, so it is not repeated.
    if (variable !== undefined) return [readVariable(variable, value) ?? []].flat();
    // A dash only turns off cronie's log line.
    const [, fields = '', rest = ''] = TASK.exec(line.replace(/^-(?=[\d*@])/, '')) ?? [];
    const leaveOut = (why: string) => {
      body.push(comment(`# Not imported: ${line}`));
      return [why];
    };
    if (fields === '')
      return leaveOut(
        'It is not five time fields and a command, and is left out. Correct it, and import again.',
      );
    if (fields.toLowerCase() === '@reboot')
      return leaveOut(
        '@reboot has no equal here, and is left out. Keep it in cron, or make it a systemd unit.',
      );
    try {
      parseCron(fields);
    } catch (error) {
      if (!(error instanceof CronError)) throw error;
      return leaveOut(`It is left out: its time ${error.message}.`);
    }
    return addTask(fields.replace(/\s+/g, ' '), rest);
  }

  for (const [index, line] of lines.entries()) {
    if (line.startsWith('#')) body.push(comment(line));
    else if (line !== '')
      notes.push(...readLine(line).map((message) => ({ line: index + 1, message })));
  }
  const head = [`timezone: ${fileZone ?? zone ?? 'UTC'}`, ids.size > 0 ? 'tasks:' : 'tasks: []'];
  const schedule = `${[...head, ...body].join('\n')}\n`;
  const general = ids.size > 0 ? [...GENERAL_NOTES] : ['There is no task to import.'];
  if (Buffer.byteLength(schedule) > MAX_FILE_KIB * 1024)
    general.push(
      `The result is over ${MAX_FILE_KIB} KiB, the most for one project. Split it, or delete its comments.`,
    );
  return { schedule, notes: [...notes, ...general.map((message) => ({ line: null, message }))] };
}
