import type { BotAction, BotItem } from '../../../../contracts/bots.js';
import type { NextStep } from '../../../../contracts/why.js';
import { externalStep } from '../../../../core/why/timing.js';

export function describeAction(
  action: BotAction,
  { name, paused, backlog }: BotItem,
  subject?: string,
): string {
  if (subject !== undefined)
    return `${name} is called with ${subject} ${paused ? 'once it is resumed' : 'next'}.`;
  const state = action === 'wake' ? (paused ? 'woken, but paused' : 'woken') : `${action}d`;
  return `${name} is ${state}. Subjects that are due: ${backlog}.`;
}

/** `bots update` replaces all permissions, so the command names those that the bot has too. */
export function grantFix(
  { name, permissions }: Pick<BotItem, 'name' | 'permissions'>,
  permission: string,
  level: string,
): string {
  const all = Object.entries({ ...permissions, [permission]: level });
  return `Run \`hookwarden bots update ${name} ${all.map((pair) => `--permission ${pair.join(':')}`).join(' ')}\`.`;
}

export const blockedByPause = (what: string, bot: string): NextStep => ({
  ...externalStep(
    what,
    `Nothing will happen: it is paused. Run \`hookwarden bots resume ${bot}\`.`,
  ),
  blocked: true,
});
