import { z } from 'zod';
import type { DestinationItem } from '../../contracts/destinations.js';
import type { AdminParts, HealthParts } from '../../core/feature.js';
import { LIVE_INPUT, refreshing, table, type Columns } from '../../platform/pages/blocks.js';
import { button } from '../../platform/pages/forms.js';
import { html, type Content } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, link, prose, relativeTime } from '../../platform/pages/values.js';
import { counted } from '../../platform/text/counted.js';
import { listDestinations, steerDestination, testDestination } from './destinations.js';
import { byName } from './routes.js';
import { describeAction, describeTest } from './rules/words.js';

const input = byName.extend({ action: z.enum(['pause', 'resume', 'retry', 'test']) });

export const forwardsAddress = (destination: string, forward: 'pending' | 'set_aside') =>
  withQuery(path('deliveries'), { destination, forward });

export function destinationsPage(site: Site, parts: AdminParts): void {
  site.page('/destinations', z.object(LIVE_INPUT), async ({ live }, visit) => {
    const buttons = ({ name, paused }: DestinationItem) =>
      [paused ? 'Resume' : 'Pause', 'Retry', 'Test'].map((label) =>
        button(visit, {
          label,
          subject: name,
          action: path('destinations', name, label.toLowerCase()),
        }),
      );
    const columns: Columns<DestinationItem> = {
      Destination: ({ name, url }) => [name, aside(url)],
      State: ({ state, detail }) => [badge(state), aside(detail)],
      Backlog: ({ name, backlog, setAside }) => [
        backlog > 0 ? link(forwardsAddress(name, 'pending'), backlog) : 0,
        aside(setAside > 0 && link(forwardsAddress(name, 'set_aside'), `${setAside} set aside`)),
      ],
      'Oldest forward': ({ oldestForwardAt }) => relativeTime(oldestForwardAt),
      'Last result': ({ lastResult, lastAttemptAt }) => [
        prose(lastResult),
        aside(relativeTime(lastAttemptAt)),
      ],
      Latency: ({ latencyMs }) => latencyMs !== null && `${latencyMs} ms`,
      Actions: (item) => html`<div class="tools">${buttons(item)}</div>`,
    };
    return {
      title: 'Destinations',
      ...refreshing(visit, live),
      lead: 'The bots that deliveries are forwarded to. Retry makes all pending and set-aside forwards due now, and Test posts a signed ping.',
      body: table(
        await listDestinations(parts),
        columns,
        html`No destination yet. List your bots in the setting <code>destinations</code>.`,
      ),
    };
  });

  site.action('/destinations/:name/:action', input, async ({ name, action }) => {
    if (action !== 'test')
      return describeAction(action, await steerDestination(parts, name, action));
    const test = await testDestination(parts.config, name);
    const words = describeTest(name, test);
    const answer = test.answer.trim() && ` Its answer: ${test.answer.trim()}`;
    return test.ok ? words : { isFailure: true, text: `The test failed. ${words}${answer}` };
  });
}

export async function pausedDestinations(parts: HealthParts): Promise<Content[]> {
  return (await listDestinations(parts))
    .filter(({ paused, backlog }) => paused && backlog > 0)
    .map(({ name, backlog }) =>
      link(
        path('destinations'),
        `The destination ${name} is paused, with ${counted(backlog, 'forward')} waiting.`,
      ),
    );
}
