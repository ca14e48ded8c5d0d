import { describeDuration, SECOND } from '../duration.js';
import { html, type Content, type Html } from './html.js';

// How single values are shown.

const TONES = {
  good: 'ok up applied succeeded success active done delivered merged approved',
  busy: 'running in_progress claimed open due',
  warn: 'degraded throttled held paused backing-off not-started not-connected stopped unknown warning expiring_soon interrupted gave_up action_required changes_requested',
  bad: 'failing rejecting down dead failed failure error overdue stalled looping refused critical expired invalid unreachable timed_out set_aside broken no-executor startup_failure',
};

export type Tone = keyof typeof TONES | 'plain';

export function toneOf(state: string): Tone {
  const tones = Object.keys(TONES) as (keyof typeof TONES)[];
  return tones.find((tone) => TONES[tone].split(' ').includes(state.toLowerCase())) ?? 'plain';
}

export const inWords = (name: string) => name.toLowerCase().replace(/[_-]/g, ' ');

/** A state in words, with a sign and a colour that only repeat them. */
export function badge(state: string | null, words?: string): Content {
  if (state === null) return null;
  return html`<span class="badge ${toneOf(state)}">${words ?? cut(inWords(state), 40)}</span>`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const cut = (text: string, chars = 300) =>
  text.length > chars ? `${text.slice(0, chars)}…` : text;

/** A row that was written by hand may say `infinity`, which the driver gives as a number. */
const isTime = (time: Date | null): time is Date => time instanceof Date && !isNaN(time.getTime());

const inUtc = (time: Date) => time.toISOString().replace('T', ' ').replace('Z', ' UTC');

export function exactTime(time: Date | null): Content {
  return isTime(time) && html`<time datetime="${time.toISOString()}">${inUtc(time)}</time>`;
}

export function relativeTime(time: Date | null): Content {
  if (!isTime(time)) return null;
  const ms = time.getTime() - Date.now();
  const span = describeDuration(Math.abs(ms));
  const words = Math.abs(ms) < SECOND ? 'now' : ms > 0 ? `in ${span}` : `${span} ago`;
  return html`<time datetime="${time.toISOString()}" title="${inUtc(time)}">${words}</time>`;
}

/** For a time at which something should happen. One that has passed is not shown as history. */
export function dueTime(time: Date | null): Content {
  return isTime(time) && time.getTime() < Date.now() - SECOND
    ? ['overdue since ', exactTime(time)]
    : relativeTime(time);
}

/** Our messages mark commands and names with backticks, for the terminal and the logs. */
export function withCode(message: string): Content {
  return message
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

export const link = (address: string, label: Content): Html =>
  html`<a href="${address}">${label}</a>`;

/** For an address that someone else wrote. Only http and https become links. */
export function outsideLink(url: string | null, label: Content): Content {
  if (url === null || !/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url)) return label;
  return html`<a href="${url}" rel="noreferrer">${label}</a>`;
}

/** A second, fainter line. */
export const aside = (text: Content): Content =>
  text && html`<small>${typeof text === 'string' ? withCode(cut(text)) : text}</small>`;

/** Other people's words, which may be long and have no place to break. */
export const prose = (text: string | null): Content =>
  text && html`<span class="text">${withCode(cut(text))}</span>`;

export const numbered = (item: { id: string; repository: string | null; number: number | null }) =>
  item.number === null ? `id ${item.id}` : `${item.repository ?? ''}#${item.number}`;
