import { UsageError } from '../errors.js';

export const HOSTED_PING_URL = 'https://hc-ping.com/';
export const CHECK_UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

export interface Check {
  uuid: string;
  slug: string;
  pingUrl: string;
  /** Undefined for a check that follows a schedule. */
  periodSeconds: number | undefined;
  graceSeconds: number;
  channelIds: string[];
}

/** An integration, through which HealthChecks notifies. */
export interface Channel {
  id: string;
  name: string;
}

/** A ping URL ends in its check's UUID, or in its slug. */
export function checkNamedBy(pingUrl: string): string {
  const last = new URL(pingUrl).pathname.split('/').findLast(Boolean) ?? '';
  return CHECK_UUID.test(last) ? last.toLowerCase() : last;
}

/** The ids for `*`, or for names and ids with commas between them. */
export function chooseChannels(choice: string, channels: Channel[]): string[] {
  if (choice.trim() === '*') return channels.map(({ id }) => id);
  const named = choice
    .split(',')
    .map((text) => text.trim())
    .filter(Boolean);
  const ids = named.map((text) => {
    const [match, another] = channels.filter(({ id, name }) => id === text || name === text);
    if (match && !another) return match.id;
    const known = channels.map(({ id, name }) => `${JSON.stringify(name)} (${id})`);
    throw new UsageError(
      `--channels: ${JSON.stringify(text)} names ${match ? 'several integrations, so give an id' : 'no integration'}. The project has ${known.join(', ') || 'none'}.`,
    );
  });
  return [...new Set(ids)];
}
