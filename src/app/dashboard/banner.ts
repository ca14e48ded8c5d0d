import type { AdminParts } from '../../core/feature.js';
import { html, type Content } from '../../platform/pages/html.js';
import { SERVICES, TITLES, type ServiceName } from '../../runtime/health/report.js';

const CONSEQUENCES: Record<ServiceName, string> = {
  postgres: 'Deliveries wait at the broker, and most pages cannot be shown.',
  rabbitmq: 'Deliveries are still stored, and are applied a little later.',
  temporal:
    'No worker runs or can be steered, so deliveries wait and what these pages show may be old.',
};

/** On every page, while a service is down. */
export async function outageBanner({ monitor }: AdminParts): Promise<Content> {
  const { problems } = await monitor.report();
  const down = SERVICES.filter((name) => problems.some(({ subject }) => subject === name));
  if (down.length === 0) return null;
  const effect =
    down.includes('postgres') && down.includes('rabbitmq')
      ? 'Deliveries are refused.'
      : down.map((name) => CONSEQUENCES[name]).join(' ');
  return html`<p class="notice bad" role="alert" id="outage">
    ${down.map((name) => `${TITLES[name]} is down. `)}${effect}
  </p>`;
}
