import { BOT_STATES, type BotItem } from '../../../contracts/bots.js';
import type { HealthParts } from '../../../core/feature.js';
import { SECOND } from '../../../platform/duration.js';
import { epochSeconds, gauge, oneOf, type Family } from '../../../platform/metrics.js';
import { listBots } from './bots.js';

export async function botMetrics(parts: HealthParts): Promise<Family[]> {
  const bots = await listBots(parts);
  const each = (read: (bot: BotItem) => number | undefined) =>
    bots.map((bot) => ({ labels: { bot: bot.name }, value: read(bot) }));
  return [
    gauge(
      'hookwarden_bot_state',
      'The state of a named bot.',
      bots.flatMap(({ name, state }) => oneOf('state', BOT_STATES, state, { bot: name })),
    ),
    gauge(
      'hookwarden_bot_backlog',
      'Subjects that are due.',
      each(({ backlog }) => backlog),
    ),
    gauge(
      'hookwarden_bot_unsent_wishes',
      'Wishes that wait to be sent.',
      each(({ unsent }) => unsent),
    ),
    gauge(
      'hookwarden_bot_failing_pull_requests',
      'Subjects whose last call failed.',
      each(({ failures }) => failures),
    ),
    gauge(
      'hookwarden_bot_oldest_wait_seconds',
      'How long a pull request has been due, or 0.',
      each(({ waitingSince }) =>
        waitingSince ? (Date.now() - waitingSince.getTime()) / SECOND : 0,
      ),
    ),
    gauge(
      'hookwarden_bot_last_contact_timestamp_seconds',
      'When a bot last called.',
      each(({ lastContactAt }) => epochSeconds(lastContactAt)),
    ),
  ];
}
