import { printableText } from '../../../platform/text/safe-text.js';
import type { Alert } from './alert.js';
import type { QueuedAlert } from './queue.js';

const ZERO_WIDTH_SPACE = '\u200b';

/** The JSON that is posted. Only `text` is made safe for a chat. The other fields are plain data. */
export function alertMessage({ id, alert, folded }: Pick<QueuedAlert, 'id' | 'alert' | 'folded'>) {
  // Chats link a bare domain too. The subject is the operator's own word, and stays fit to copy.
  const detail = alert.detail.replace(/\.(?=\p{L})/gu, `.${ZERO_WIDTH_SPACE}`);
  const note = folded === 0 ? '' : ` (${folded} earlier folded into this alert)`;
  return {
    text: escapeForChat(`${headline(alert)}. ${detail}${note}`),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    id,
    ...alert,
    folded,
  };
}

function headline({ kind, subject, state, previousState, severity }: Alert): string {
  switch (kind) {
    case 'recovery':
      return `[recovered] ${subject}: ok, was ${String(previousState)}`;
    case 'withdrawal':
      return `[withdrawn] ${subject}: was ${String(previousState)}`;
    default:
      return `[${String(severity)}] ${subject}: ${kind === 'reminder' ? 'still ' : ''}${state}`;
  }
}

/** Slack's mentions and links are in angle brackets. Its look-alikes also act on `@name` and URLs. */
function escapeForChat(text: string) {
  return printableText(text.replace(/\s+/g, ' ').trim())
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@|:(?=\/\/)|\](?=\()/g, `$&${ZERO_WIDTH_SPACE}`);
}
