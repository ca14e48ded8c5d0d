import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import type {
  DestinationAction,
  DestinationItem,
  DestinationTest,
} from '../../contracts/destinations.js';
import type { HealthParts } from '../../core/feature.js';
import { lockScopes, rebindNames } from '../../core/scopes/store.js';
import { SECOND } from '../../platform/duration.js';
import { Problem } from '../../platform/http/problem.js';
import type { Config } from '../../runtime/config.js';
import { destinationSecret, maskedDestination } from './destination-settings.js';
import { postDelivery } from './post.js';
import { scopeOf } from './rules/destination.js';
import { restoreStats } from './rules/outcome.js';
import { likelyCause, stateOf } from './rules/state.js';
import { targetsOf, type Target } from './settings.js';
import { countForwards, readDestinations, retryForwards, setPaused } from './store/destinations.js';

// What an operator can see of a destination, and do to it.

/** Someone waits for the answer to a test, and GitHub itself waits no longer. */
const MAX_TEST_MS = 10 * SECOND;

function findTarget(config: Config, name: string): Target {
  const targets = targetsOf(config);
  const target = targets.find((each) => each.name === name);
  if (target) return target;
  const known = targets.map((each) => each.name).join(', ');
  throw new Problem(
    404,
    `No destination is named ${name}. ${known ? `There are: ${known}.` : 'Add one to `destinations` in the settings.'}`,
  );
}

export async function judgeDestinations({ db, config }: HealthParts, targets = targetsOf(config)) {
  if (targets.length === 0) return [];
  const rows = await readDestinations(
    db,
    targets.map(({ name }) => name),
  );
  return rows.map((stored) => {
    const target = findTarget(config, stored.name);
    return { target, stored, verdict: stateOf(stored, target, Date.now()) };
  });
}

const timeOf = (ms: number | null) => (ms === null ? null : new Date(ms));

export async function listDestinations(
  parts: HealthParts,
  targets?: Target[],
): Promise<DestinationItem[]> {
  return pMap(
    await judgeDestinations(parts, targets),
    async ({ target, stored: { name, paused, oldest, stats: stored }, verdict }) => {
      const stats = restoreStats(stored);
      const { lastStatus, lastResult, latencyMs, accepted, failed } = stats;
      return {
        name,
        url: maskedDestination(target).url,
        ...verdict,
        paused,
        throttledUntil: stats.throttledUntilMs > Date.now() ? timeOf(stats.throttledUntilMs) : null,
        ...(await countForwards(parts.db, name)),
        oldestForwardAt: timeOf(oldest[0]?.owedAtMs ?? null),
        lastAttemptAt: timeOf(stats.lastAttemptMs),
        lastSuccessAt: timeOf(stats.lastSuccessMs),
        lastStatus,
        lastResult,
        latencyMs: latencyMs === null ? null : Math.round(latencyMs * 10) / 10,
        accepted,
        failed,
      };
    },
    { concurrency: 2 },
  );
}

export async function getDestination(parts: HealthParts, name: string): Promise<DestinationItem> {
  const [item] = await listDestinations(parts, [findTarget(parts.config, name)]);
  return item as DestinationItem;
}

export async function steerDestination(
  parts: HealthParts,
  name: string,
  action: DestinationAction,
): Promise<DestinationItem> {
  const scope = scopeOf(findTarget(parts.config, name));
  if (action === 'retry') await retryForwards(parts.db, name);
  else if (action !== 'rebind') await setPaused(parts.db, name, action === 'pause');
  else if (scope)
    await parts.db.transaction(async (sql) => {
      await lockScopes(sql);
      await rebindNames(sql, scope.holder, scope.names);
    });
  return getDestination(parts, name);
}

/** Posts a signed `ping` from this process, also to a paused destination. Nothing is stored. */
export async function testDestination(config: Config, name: string): Promise<DestinationTest> {
  const target = findTarget(config, name);
  const body = Buffer.from(JSON.stringify({ zen: 'This is a test from Hookwarden.', hook_id: 0 }));
  const { kind, status, text, durationMs, answer } = await postDelivery(
    { ...target, timeout: Math.min(target.timeout, MAX_TEST_MS) },
    destinationSecret(target, config.secrets),
    { id: randomUUID(), event: 'ping', headers: {}, body },
  );
  const ok = kind === 'accepted';
  return {
    ok,
    status,
    result: text,
    likelyCause: ok ? null : likelyCause(status, target),
    durationMs,
    answer,
  };
}
