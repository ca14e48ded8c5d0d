import type { DeliveryDetail, ForwardItem } from '../../../contracts/deliveries.js';
import { word } from '../../../platform/http/parameters.js';
import { Problem } from '../../../platform/http/problem.js';
import { card, facts, table, timeline } from '../../../platform/pages/blocks.js';
import { button } from '../../../platform/pages/forms.js';
import { html, type Content } from '../../../platform/pages/html.js';
import type { Visit } from '../../../platform/pages/layout.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { aside, badge, cut, exactTime, link, prose, size } from '../../../platform/pages/values.js';
import { destinationsOf, type AdminParts } from '../../feature.js';
import { replayOne } from '../replay-routes.js';
import { byGuid } from '../routes.js';
import { eventName, payloadBytes } from '../rules/delivery.js';
import { readBodyStart } from '../store/body.js';
import { findDeliveryBody } from '../store/deliveries.js';
import { findDeliveryDetail } from '../store/history.js';
import { showPayload } from './payload.js';

const SHOWN_BYTES = 128 * 1024;

function missing(): never {
  throw new Problem(
    404,
    'No stored delivery has this GUID. Look it up above to learn what may have become of it.',
  );
}

export function deliveryPage(site: Site, parts: AdminParts): void {
  const { db, config } = parts;
  const isDestination = (name: string) =>
    destinationsOf(config).some((known) => known.name === name);

  site.page('/deliveries/:guid', byGuid, async (typed, visit) => {
    const delivery = (await findDeliveryDetail(db, typed.guid)) ?? missing();
    const { id: guid, state, repository, source, bytes, receivedAt, headers, forwards } = delivery;
    const action = path('deliveries', guid, 'replay');
    const isForm = delivery.encoding === 'form';
    const download = (part: string, label: string) =>
      html`<a class="button" href="${path('deliveries', guid, part)}">${label}</a>`;
    return {
      title: cut(eventName(delivery)),
      section: 'Deliveries',
      lead: html`<code>${guid}</code>`,
      tools: [
        (state === 'applied' || state === 'dead') &&
          button(visit, { label: 'Replay', subject: 'this delivery', action }),
        download('payload', isForm ? 'Download the decoded JSON' : 'Download the payload'),
        isForm && download('body', 'Download the signed form'),
      ],
      body: [
        card(
          'Delivery',
          facts({
            State: badge(state),
            Repository: prose(repository),
            Source: source,
            Size: [size(bytes), isForm && ', as the form that was signed'],
            Received: exactTime(receivedAt),
            ...headers,
          }),
        ),
        card('Timeline', timeline(delivery.timeline)),
        forwards.length > 0 && forwardsTable(forwards, visit, action, isDestination),
        card(
          isForm ? 'Payload, decoded from the form' : 'Payload',
          payload(delivery, await readBodyStart(db, guid, SHOWN_BYTES)),
        ),
      ],
    };
  });

  site.download('/deliveries/:guid/payload', byGuid, async ({ guid }) => {
    const { body, encoding } = (await findDeliveryBody(db, guid)) ?? missing();
    return { name: `${guid}.json`, bytes: payloadBytes(body, encoding) ?? body };
  });

  site.download('/deliveries/:guid/body', byGuid, async ({ guid }) => {
    const { body, encoding } = (await findDeliveryBody(db, guid)) ?? missing();
    return { name: `${guid}.${encoding}`, bytes: body };
  });

  site.action(
    '/deliveries/:guid/replay',
    byGuid.extend({ destination: word }),
    async ({ guid, destination }) => {
      await replayOne(parts, guid, { destination });
      return destination === undefined
        ? 'The delivery will be applied and forwarded again.'
        : `The delivery will be forwarded to ${destination} again.`;
    },
  );
}

function forwardsTable(
  forwards: ForwardItem[],
  visit: Visit,
  action: string,
  isDestination: (name: string) => boolean,
): Content {
  return table(
    forwards,
    {
      Destination: ({ destination }) =>
        isDestination(destination) ? link(path('destinations'), destination) : destination,
      Forward: ({ state, late }) => [badge(state), aside(late && `late: ${late}`)],
      Attempts: ({ attempts }) => attempts,
      'Last result': ({ lastResult }) => prose(lastResult),
      Actions: ({ destination }) =>
        isDestination(destination) &&
        button(visit, {
          label: 'Forward again',
          subject: `to ${destination}`,
          action,
          fields: { destination },
        }),
    },
    null,
  );
}

function payload({ bytes, encoding }: DeliveryDetail, start: Buffer): Content {
  if (bytes === 0) return html`<p class="muted">The body is empty.</p>`;
  const text = (payloadBytes(start, encoding) ?? start).toString();
  const { block, isCut } = showPayload(text, start.length < bytes);
  return [
    isCut &&
      html`<p class="notice warn">
        This is only the start of ${size(bytes)}. The download has all of it.
      </p>`,
    block,
  ];
}
