import { z } from 'zod';
import { reconcileFields } from '../../core/repairs/reconciler.js';
import { SECOND } from '../../platform/duration.js';
import {
  age,
  backoffRange,
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../platform/settings/fields.js';

export const botSettings = section({
  lease: duration('30s', { minMs: 100 }).describe(
    "How long a claim, or its renewal, keeps a pull request from the same bot's other processes.",
  ),
  resyncEvery: age('1d', { minMs: 1 }).describe(
    'An open pull request comes back after this long with no event.',
  ),
  failingAfter: count(5, { max: 20 }).describe(
    'A bot that fails on this many different subjects in a row is in trouble.',
  ),
  stalledAfter: age('15m', { minMs: 1 }).describe(
    'A bot with work waiting, and no contact or no success for this long, is in trouble.',
  ),
  notConnectedAfter: age('45s', { minMs: 1 }).describe(
    'A bot with no contact for this long, and for one `lease`, shows as not connected. That raises no alert.',
  ),
  maxSelfWakes: count(10).describe(
    'A pull request on which a bot has woken itself this many times in a row is slowed, and reported.',
  ),
  maxFailuresWhenClosed: count(20).describe(
    'A closed pull request is given up once a bot has failed on it this many times in a row.',
  ),
  optionsKeptFor: age('1d', { minMs: 1 }).describe(
    "How long the options of a bot's process still count, after it has stopped and others go on.",
  ),
  approvingApps: z
    .array(z.string().min(1), 'must be a list of Apps, such as [renovate-approve]')
    .default([])
    .describe('The Apps whose approvals count.'),
  permissionsKeptFor: age('5m', { minMs: SECOND }).describe(
    "How long GitHub's answer about a permission, a team's member or a branch's rules is used.",
  ),
  configKeptFor: age('1h', { minMs: SECOND }).describe(
    'How often a config file is asked for again, in case a push was dropped.',
  ),
  newRepositoryFor: age('1d').describe(
    'For this long after a repository is first seen, a head with no checks is a gap, since they may have run before.',
  ),
  rotationOverlap: age('1d').describe('How long the old token works after `bots rotate`.'),
  startWithUp: z
    .array(z.string().min(1), 'must be a list of files, such as [bot.mjs]')
    .default([])
    .describe('Node.js programs that `hookwarden up` runs beside Hookwarden. `serve` does not.'),
});

export const botSyncSettings = section({
  ...loopFields('30s'),
  ...reconcileFields(2),
  quietFor: age('10m').describe('An unfinished check with no event for this long is looked up.'),
  lookUpBackoff: backoffRange('10m', '6h').describe(
    'The wait before GitHub is asked about a pull request again. It grows from initial to max while nothing happens.',
  ),
});

export const botWriterSettings = section({
  ...loopFields('1s'),
  ...windowFields('5m', '10s'),
  concurrency: count(4, { max: 50 }).describe(
    'How many repositories one process writes to at once.',
  ),
  lease: duration('15s', { minMs: 100 }).describe(
    "How long a repository's wishes wait after the process that wrote to it has died.",
  ),
});

export const READS_TASK = { name: 'bot-reads', title: "Repeating the bots' reads" };
export const WAKE_TASK = { name: 'bot-wakes', title: 'Waking the bots for many pull requests' };
export const SYNC_TASK = { name: 'bot-gaps', title: "Filling the bots' new gaps" };

export type BotSettings = z.infer<typeof botSettings>;
export type BotWriterSettings = z.infer<typeof botWriterSettings>;
export type BotSyncSettings = z.infer<typeof botSyncSettings>;

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    bots: BotSettings;
  }
}
