import { z } from 'zod';
import type { BotItem } from '../../../contracts/bots.js';
import type { AdminParts } from '../../../core/feature.js';
import { table, type Columns } from '../../../platform/pages/blocks.js';
import { button } from '../../../platform/pages/forms.js';
import { html } from '../../../platform/pages/html.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { aside, badge, relativeTime } from '../../../platform/pages/values.js';
import { listBots, steerBot } from './bots.js';
import { byName } from './routes.js';
import { describeAction } from './rules/words.js';

const input = byName.extend({ action: z.enum(['pause', 'resume', 'wake']) });

export function botsPage(site: Site, parts: AdminParts): void {
  site.page('/bots', z.object({}), async (_query, visit) => {
    const buttons = ({ name, paused }: BotItem) =>
      [paused ? 'Resume' : 'Pause', 'Wake'].map((label) =>
        button(visit, { label, subject: name, action: path('bots', name, label.toLowerCase()) }),
      );
    const columns: Columns<BotItem> = {
      Bot: ({ name, on, repositories }) => [
        name,
        aside(`${on.join(', ')} in ${repositories?.join(', ') ?? 'all repositories'}`),
      ],
      State: ({ state, detail }) => [badge(state), aside(detail)],
      Backlog: ({ backlog, running, unsent }) => [
        backlog,
        aside(running > 0 && `${running} running`),
        aside(unsent > 0 && `Unsent wishes: ${unsent}`),
      ],
      'Oldest wait': ({ waitingSince }) => relativeTime(waitingSince),
      Failures: ({ failures, lastError }) => [failures, aside(failures > 0 && lastError)],
      'Last contact': ({ lastContactAt }) => relativeTime(lastContactAt) || 'never',
      Actions: (item) => html`<div class="tools">${buttons(item)}</div>`,
    };
    return {
      title: 'Bots',
      lead: "Each named bot has a queue of subjects, such as pull requests. Wake makes all of a bot's open ones due now.",
      body: table(
        await listBots(parts),
        columns,
        html`No named bot yet. Add one with <code>hookwarden bots add</code>.`,
      ),
    };
  });

  site.action('/bots/:name/:action', input, async ({ name, action }) =>
    describeAction(action, await steerBot(parts, name, action)),
  );
}
