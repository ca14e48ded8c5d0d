import {
  openDeliveryLog,
  type LogEntry,
  type LogSource,
} from '../../core/deliveries/github-log.js';
import {
  failed,
  NEEDS_CREDENTIALS,
  skipped,
  type Finding,
  type Findings,
} from '../../core/doctor/rules/finding.js';
import { judgeEvents, type Need } from '../../core/doctor/rules/needs.js';
import { tryStep } from '../../core/doctor/time-limits.js';
import type { DoctorParts } from '../../core/feature.js';
import { list, object } from '../../core/state/snapshots/fields.js';
import { SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import { WEBHOOK_PATH } from '../../platform/http/local-url.js';
import type { Database } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';
import { judgeDeliveries, judgeHookSecret, judgeHookUrl, wasAccepted } from './rules/hook.js';
import { logSources } from './sources.js';
import { findUnstored } from './store/missed-deliveries.js';
import { findLogPositions } from './store/sources.js';

interface Parts {
  config: Config;
  db: Database | undefined;
  github: GitHub;
  needed: Need[];
  /** What the App's own hook sends us, and so no other hook has to. */
  appEvents: unknown[];
}

export async function checkHooks({ config, db, login, needs }: DoctorParts): Promise<Findings> {
  const { github, app } = (await login) ?? {};
  if (!github) return { events: NEEDS_CREDENTIALS, hook: NEEDS_CREDENTIALS };
  const sources = [...logSources(github, config.settings.workers.hooks).values()];
  const noHook = skipped(
    'No hook is known. List those that point at Hookwarden in workers.hooks.sources.',
  );
  if (sources.length === 0) return { events: noHook, hook: noHook };
  // An App whose own hook is not ours sends us nothing.
  const appEvents = sources.some(({ name }) => name === 'app') ? list(app?.events) : [];
  const parts = { config, db, github, needed: (await needs).events, appEvents };
  return Object.fromEntries(
    (await Promise.all(sources.map((source) => checkHook(parts, source)))).flat(),
  );
}

async function checkHook(parts: Parts, source: LogSource) {
  const { config, github, needed, appEvents } = parts;
  const isApp = source.name === 'app';
  const named = (name: string, finding: Finding) =>
    [isApp ? name : `${name}: ${source.name}`, finding] as const;
  const [answer, recent] = await Promise.all([
    tryStep('GitHub', () =>
      github
        .as(source.scope, { priority: 'essential' })
        .request(`GET ${source.path}${isApp ? '/config' : ''}`),
    ),
    checkDeliveries(parts, source),
  ]);
  const deliveries = named('hook deliveries', recent.finding);
  const ownEvents = judgeEvents(
    needed,
    appEvents,
    'under "Permissions & events" in the App\'s settings',
  );

  if ('error' in answer) {
    const unread = skipped("It needs the hook's settings.");
    return [
      named('events', isApp ? ownEvents : unread),
      named('hook URL', unreadable(github, source, answer.error)),
      named('hook secret', unread),
      deliveries,
    ];
  }
  const hook = object(answer.value.data);
  const settings = isApp ? hook : object(hook.config);
  const facts = {
    config: settings,
    webhookPath: WEBHOOK_PATH,
    apiUrl: config.env.GITHUB_API_URL,
    arrives: recent.arrives,
  };
  return [
    named(
      'events',
      isApp
        ? ownEvents
        : judgeEvents(
            needed,
            // Only an App can have the last one.
            [...appEvents, ...list(hook.events), 'installation_target'],
            "in the hook's settings",
          ),
    ),
    named(
      'hook URL',
      hook.active === false
        ? failed('The hook is switched off.', 'Tick "Active" in its settings.')
        : judgeHookUrl(facts),
    ),
    named('hook secret', judgeHookSecret(settings)),
    deliveries,
  ];
}

function unreadable({ kind }: GitHub, { name, scope }: LogSource, error: unknown): Finding {
  const detail = `${describeError(error)}.`;
  if (!isRefusal(error)) return skipped(detail);
  const hidden =
    kind === 'token' && scope.kind === 'organization' && error.status === 404
      ? ' A likely cause: GitHub shows an OAuth token, such as that of `gh auth token`, only the organization hooks that its own app created. Use a personal access token or a GitHub App.'
      : '';
  return failed(
    detail,
    name === 'app'
      ? `Make the webhook active in the App's settings, with the URL https://YOUR-HOST${WEBHOOK_PATH}. If it is meant to have none, set workers.hooks.checkApp to false.`
      : `Check its entry in workers.hooks.sources, and that the credentials may read webhooks there.${hidden}`,
  );
}

async function checkDeliveries({ github, db }: Parts, source: LogSource) {
  const page = await tryStep('GitHub', () =>
    openDeliveryLog(github, source, { priority: 'essential' }).page(new Date(0)),
  );
  if ('error' in page) return { finding: unreadable(github, source, page.error), arrives: false };
  const entries = page.value.entries.toSorted(
    (a, b) => b.deliveredAt.getTime() - a.deliveredAt.getTime(),
  );
  const [latest] = entries;
  if (!latest || !wasAccepted(latest))
    return { finding: judgeDeliveries(entries, false), arrives: false };
  const storage =
    db && (await tryStep('PostgreSQL', () => storageStateOf(db, source, latest), SECOND));
  const known = storage && 'value' in storage ? storage.value : 'unknown';
  return { finding: judgeDeliveries(entries, known === 'lost'), arrives: known === 'stored' };
}

async function storageStateOf(db: Database, { name }: LogSource, entry: LogEntry) {
  if ((await findUnstored(db, [entry])).length === 0) return 'stored';
  const [position] = await findLogPositions(db, [name]);
  return position && entry.deliveredAt >= position.startsAt ? 'lost' : 'unknown';
}
