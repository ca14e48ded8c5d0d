import { counted } from '../../platform/text/counted.js';
import type { BotHandler } from '../../sdk/bot-context.js';
import { bots } from '../../sdk/bots.js';

/** Replays the recorded calls of the demo's bot, with its own handler and with a careless one. */
export async function showReplay(
  named: ReturnType<typeof bots>,
  autoMerge: BotHandler,
  say: (line: string) => void,
): Promise<void> {
  const careless: BotHandler = ({ pullRequest, reviews }) =>
    pullRequest.state === 'open' && reviews.length > 0 ? { want: { merge: {} } } : undefined;
  say('');
  say(
    "Each of the bot's calls was recorded, so other code can be tried on them. Nothing is sent to GitHub.",
  );
  for (const [what, handler] of [
    ['the same code', autoMerge],
    ['code that forgets the checks', careless],
  ] as const) {
    const { calls, same, unknown, differences } = await named.replay('demo-merge', handler);
    say(
      `REPLAYED with ${what}: ${counted(calls, 'call')}, ${same} the same, ${differences.length} differ, ${unknown} unknown`,
    );
    for (const { subject, changes } of differences) say(`  ${subject}  ${changes.join('; ')}`);
  }
}
