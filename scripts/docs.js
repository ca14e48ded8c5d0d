// Writes the manual's reference pages for settings and commands, from the build.
// With --check it writes nothing, and fails if a page is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { format, resolveConfig } from 'prettier';

const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const code = (text) => `\`${text}\``;

/** Descriptions are plain text, apart from their code spans. */
const escape = (text) =>
  text.replace(/`[^`]*`|[*<[]/g, (part) => (part.length > 1 ? part : `\\${part}`));

function table(heads, rows) {
  if (rows.length === 0) return '';
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [heads, heads.map(() => '-'), ...rows].map(line).join('\n');
}

function allowedValues(node) {
  if (node.enum) return node.enum.map(code).join(' or ');
  if (node.type === 'array') return node.maxItems ? `list of up to ${node.maxItems}` : 'list';
  if (node.type === 'integer') {
    const bounded = node.maximum < Number.MAX_SAFE_INTEGER;
    return bounded ? `${node.minimum} to ${node.maximum}` : `${node.minimum} or more`;
  }
  if (node.type === 'string') return node.pattern?.includes('ms|') ? 'duration' : 'text';
  return node.type;
}

function settingRows(parent, prefix = '') {
  return Object.entries(parent.properties).flatMap(([key, node]) => {
    const name = code(prefix + key);
    const meaning = escape(node.description ?? '');
    if (node.properties) {
      const own = meaning ? [[name, '', '', meaning]] : [];
      return [...own, ...settingRows(node, `${prefix}${key}.`)];
    }
    const value = typeof node.default === 'string' ? node.default : JSON.stringify(node.default);
    const unset = parent.required?.includes(key) ? 'required' : '';
    const item = [node.items, ...(node.items?.anyOf ?? [])].find((form) => form?.properties);
    return [
      [name, value === undefined ? unset : code(value), allowedValues(node), meaning],
      ...(item ? settingRows(item, `${prefix}${key}[].`) : []),
    ];
  });
}

function settingsPage() {
  const schema = JSON.parse(readFileSync(path('hookwarden.schema.json'), 'utf8'));
  const { workers, ...shared } = schema.properties;
  const heads = ['Key', 'Default', 'Values', 'Meaning'];
  const section = (name, node) => [
    `## ${code(name)}`,
    escape(node.description ?? ''),
    table(heads, settingRows(node)),
  ];
  const entries = Object.entries(shared);
  const lists = Object.fromEntries(entries.filter(([, node]) => !node.properties));
  return [
    '# Settings',
    `This page lists every key of \`hookwarden.yaml\`. The file is optional, and a change takes effect at
the next start. Addresses and secrets are [environment variables](environment.md).`,
    `~~~yaml
repositories: [acme/api]
claims: { lease: 10m }
workers:
  cleanup: { retention: 14d }
~~~`,
    `\`hookwarden config check\` validates the settings and prints them with their defaults, with secrets
masked. It needs no service. It reports a mistake with its file, its line and a suggestion, and exits 2.`,
    `A duration is written like \`500ms\`, \`30s\`, \`5m\`, \`1h\` or \`30d\`. For completion in an editor, use
\`hookwarden.schema.json\`, which \`hookwarden config schema\` also prints.`,
    '## Top level',
    table(heads, settingRows({ properties: lists })),
    ...entries.filter(([, node]) => node.properties).flatMap((entry) => section(...entry)),
    ...Object.entries(workers.properties).flatMap(([key, node]) => section(`workers.${key}`, node)),
  ];
}

/** The page describes these once. A usage line shows whether its command takes `--json`. */
const COMMON_OPTIONS = ['--help', '--json'];

function commandSections(command, parentName) {
  const help = command.createHelp();
  const name = `${parentName} ${command.name()}`.trim();
  const children = command.commands;
  const options = help.visibleOptions(command).filter(({ long }) => !COMMON_OPTIONS.includes(long));
  const json = command.options.some(({ long }) => long === '--json') ? ' [--json]' : '';
  const usage = help
    .commandUsage(command)
    .replace(' [options]', (all) => (options.length > 0 ? all : '') + json);
  const rows = [
    ...help.visibleArguments(command).map((one) => [one.name(), help.argumentDescription(one)]),
    ...options.map((one) => [one.flags, help.optionDescription(one)]),
  ];
  const description = command.description().replace(/^./, (first) => first.toUpperCase());
  return [
    `${parentName ? '####' : '###'} ${code(name)}`,
    escape(description.replace(/\.?$/, '.')),
    children.length > 0 ? '' : `~~~\n${usage}\n~~~`,
    table(
      ['Argument or option', 'Meaning'],
      rows.map(([term, meaning]) => [code(term), escape(meaning)]),
    ),
    ...children.flatMap((child) => commandSections(child, name)),
  ];
}

function commandsPage(program) {
  const groups = new Set(program.commands.map((command) => command.helpGroup()));
  return [
    '# Commands',
    `This page lists every command, as \`--help\` describes it. In a checkout, put \`npx\` before each.`,
    '~~~sh\nhookwarden deliveries list --state dead --json\n~~~',
    `A command exits 0 when it is done, 1 when it failed, and 2 for wrong usage or wrong settings. Where its
usage shows \`--json\`, that option prints JSON alone on standard output. Progress and logs go to standard error.`,
    ...[...groups].flatMap((group) => [
      `## ${group.replace(/:$/, '')}`,
      ...program.commands
        .filter((command) => command.helpGroup() === group)
        .flatMap((command) => commandSections(command, '')),
    ]),
  ];
}

async function save(name, blocks) {
  const filepath = path(name);
  const notice = '<!-- `npm run docs` writes this page from the code. Do not edit it. -->';
  const options = { ...(await resolveConfig(filepath)), filepath };
  const text = await format([notice, ...blocks].join('\n\n'), options);
  if (!process.argv.includes('--check')) {
    writeFileSync(filepath, text);
  } else if (readFileSync(filepath, 'utf8') !== text) {
    console.error(`${name} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  }
}

// The CLI hands its finished program to this method, so one process sees every command.
Command.prototype.parseAsync = async function () {
  await save('docs/reference/settings.md', settingsPage());
  await save('docs/reference/commands.md', commandsPage(this));
};
await import('../dist/cli/main.js');
