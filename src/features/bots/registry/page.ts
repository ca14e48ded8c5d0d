import { z } from 'zod';
import type { BotItem } from '../../../contracts/bots.js';
import type { AdminParts, HealthParts } from '../../../core/feature.js';
import { word } from '../../../platform/http/parameters.js';
import { LIVE_INPUT, refreshing, table, type Columns } from '../../../platform/pages/blocks.js';
import { button } from '../../../platform/pages/forms.js';
import { html, type Content, type Html } from '../../../platform/pages/html.js';
import type { Visit } from '../../../platform/pages/layout.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { aside, badge, inWords, link, relativeTime } from '../../../platform/pages/values.js';
import { botLink } from '../calls/describe.js';
import { judgeBots, listBots, steerBot } from './bots.js';
import { byName } from './routes.js';
import { describeAction } from './rules/words.js';

const input = byName.extend({ action: z.enum(['pause', 'resume', 'wake']), subject: word });

export const botButtons = (visit: Visit, { name, paused }: BotItem): Html[] =>
  [paused ? 'Resume' : 'Pause', 'Wake'].map((label) =>
    button(visit, { label, subject: name, action: path('bots', name, label.toLowerCase()) }),
  );

export const describeScope = ({ on, repositories }: BotItem) =>
  `${on.join(', ')} in ${repositories?.join(', ') ?? 'all repositories'}`;

export function botsPage(site: Site, parts: AdminParts): void {
  site.page('/bots', z.object(LIVE_INPUT), async ({ live }, visit) => {
    const columns: Columns<BotItem> = {
      Bot: (bot) => [botLink(bot.name), aside(describeScope(bot))],
      State: ({ state, detail, dryRun }) => [
        badge(state),
        dryRun && [' ', badge('dry run')],
        aside(detail),
      ],
      Backlog: ({ backlog, running, unsent }) => [
        backlog,
        aside(running > 0 && `${running} running`),
        aside(unsent > 0 && `Unsent wishes: ${unsent}`),
      ],
      'Oldest wait': ({ waitingSince }) => relativeTime(waitingSince),
      Failures: ({ name, failures, lastError }) => [
        failures > 0 ? link(`${path('bots', name)}#failing`, failures) : 0,
        aside(lastError),
      ],
      'Last contact': ({ lastContactAt }) => relativeTime(lastContactAt) || 'never',
      Actions: (item) => html`<div class="tools">${botButtons(visit, item)}</div>`,
    };
    return {
      title: 'Bots',
      ...refreshing(visit, live),
      lead: "Each named bot has a queue of subjects, such as pull requests. Wake makes all of a bot's open ones due now.",
      body: table(
        await listBots(parts),
        columns,
        html`No named bot yet. Add one with <code>hookwarden bots add</code>.`,
      ),
    };
  });

  site.action('/bots/:name/:action', input, async ({ name, action, subject }) =>
    describeAction(action, await steerBot(parts, name, action, subject), subject),
  );
}

export async function idleBots(parts: HealthParts): Promise<Content[]> {
  return (await judgeBots(parts))
    .filter(
      ({ state, waitingSince, dryRun }) =>
        (state === 'paused' || state === 'not-connected') && waitingSince && !dryRun,
    )
    .map(({ name, state }) =>
      link(path('bots', name), `The bot ${name} is ${inWords(state)}, with work waiting.`),
    );
}
