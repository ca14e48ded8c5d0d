import type { BotAction, BotItem } from '../../../../contracts/bots.js';

export function describeAction(action: BotAction, { name, paused, backlog }: BotItem): string {
  const state = action === 'wake' ? (paused ? 'woken, but paused' : 'woken') : `${action}d`;
  return `${name} is ${state}. Pull requests that are due: ${backlog}.`;
}
