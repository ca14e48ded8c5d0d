import { SECOND } from '../../platform/duration.js';
import { describeError, UsageError } from '../../platform/errors.js';
import { openHealthChecksApi } from '../../platform/healthchecks/api.js';
import {
  CHECK_UUID,
  checkNamedBy,
  chooseChannels,
  HOSTED_PING_URL,
  type Check,
} from '../../platform/healthchecks/checks.js';
import { pingVariable } from '../../platform/settings/variables.js';
import type { Config } from '../../runtime/config.js';
import { livenessOf, planLoops } from '../../runtime/plan.js';
import { findWorker, registry } from '../workers.js';

export interface SyncedCheck {
  worker: string;
  periodSeconds: number;
  graceSeconds: number;
  /** In a dry run, what it would be. */
  result: 'created' | 'updated' | 'unchanged' | 'failed';
  /** The line for `.env`, unless the variable already points at this check. */
  envLine: string | null;
  error: string | null;
}

export interface SyncReport {
  dryRun: boolean;
  channelIds: string[];
  items: SyncedCheck[];
}

/** Gives each planned global loop a HealthChecks check with its derived timing. */
export async function syncChecks(
  config: Config,
  { channels, dryRun }: { channels: string; dryRun: boolean },
): Promise<SyncReport> {
  const { HEALTHCHECKSIO_API_KEY: apiKey, HEALTHCHECKSIO_API_URL: siteUrl, pingUrls } = config.env;
  if (apiKey === undefined) {
    throw new UsageError(
      "HEALTHCHECKSIO_API_KEY is not set. Set it to a read-write API key from the project's settings at HealthChecks.",
    );
  }
  const api = openHealthChecksApi(siteUrl, apiKey, config.settings.pings.timeout);
  const channelIds = chooseChannels(channels, await api.listChannels());
  const checks = await api.listChecks();
  const owners = new Map<string, string>();

  async function sync(worker: string, timing: Pick<SyncedCheck, 'periodSeconds' | 'graceSeconds'>) {
    const pingUrl = pingUrls[worker];
    const name = pingUrl === undefined ? `hookwarden-${worker}` : checkNamedBy(pingUrl);
    const check = findCheck(checks, name, pingVariable(worker));
    const owner = owners.get(check?.uuid ?? name);
    if (owner) throw new Error(`Its check is also ${owner}'s. Unset one of the two variables.`);
    owners.set(check?.uuid ?? name, worker);

    const settings = { ...timing, channels: channels.trim() === '*' ? '*' : channelIds.join(',') };
    if (!check) {
      const desc = `Each cycle ${findWorker(worker).summary}.`;
      const about = { slug: name, name: `Hookwarden ${worker}`, desc, tags: 'hookwarden' };
      return {
        result: 'created',
        check: dryRun ? undefined : await api.createCheck(about, settings),
      } as const;
    }
    const isRight =
      check.periodSeconds === timing.periodSeconds &&
      check.graceSeconds === timing.graceSeconds &&
      check.channelIds.toSorted().join() === channelIds.toSorted().join();
    if (!isRight && !dryRun) await api.updateCheck(check.uuid, settings);
    return { result: isRight ? 'unchanged' : 'updated', check } as const;
  }

  const items: SyncedCheck[] = [];
  for (const { worker, repository } of planLoops(registry, config).loops) {
    if (repository !== null) continue;
    const { checkPeriodMs, checkGraceMs } = livenessOf(findWorker(worker), config);
    const timing = {
      periodSeconds: Math.ceil(checkPeriodMs / SECOND),
      graceSeconds: Math.ceil(checkGraceMs / SECOND),
    };
    try {
      const { result, check } = await sync(worker, timing);
      const envLine =
        check && !pingsCheck(pingUrls[worker], check)
          ? `${pingVariable(worker)}=${check.pingUrl}`
          : null;
      items.push({ worker, ...timing, result, envLine, error: null });
    } catch (error) {
      items.push({
        worker,
        ...timing,
        result: 'failed',
        envLine: null,
        error: describeError(error),
      });
    }
  }
  return { dryRun, channelIds, items };
}

/** A missing slug can be made. A missing UUID cannot, and a new check would get no pings. */
function findCheck(checks: Check[], name: string, variable: string): Check | undefined {
  const [check, another] = checks.filter(
    ({ uuid, slug }) => name !== '' && (uuid === name || slug === name),
  );
  if (another)
    throw new Error(
      `Several checks have the slug ${name}. Set ${variable} to the ping URL with the UUID of one.`,
    );
  if (check || (!CHECK_UUID.test(name) && /^[a-z\d_-]+$/.test(name))) return check;
  throw new Error(
    `${variable} names no check of this project. Use the API key of its project, or unset it to get a new check.`,
  );
}

/** A bare UUID is pinged at the hosted service, which does not know a check of another site. */
function pingsCheck(pingUrl: string | undefined, check: Check): boolean {
  if (pingUrl === undefined) return false;
  return !pingUrl.startsWith(HOSTED_PING_URL) || check.pingUrl.startsWith(HOSTED_PING_URL);
}
