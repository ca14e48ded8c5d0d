import type { LogEntry } from '../../../core/deliveries/github-log.js';
import { failed, ok, skipped, warning, type Finding } from '../../../core/doctor/rules/finding.js';
import { whyUnfitForHook } from '../../../core/doctor/rules/hook-url.js';
import { text, type Fields } from '../../../core/state/snapshots/fields.js';

export interface HookFacts {
  config: Fields;
  webhookPath: string;
  apiUrl: string;
  /** Its latest delivery is stored, so the path from GitHub to us works. */
  arrives: boolean;
}

export function judgeHookUrl({ config, webhookPath, apiUrl, arrives }: HookFacts): Finding {
  const fix = `In the hook's settings, set the URL to https://YOUR-HOST${webhookPath}.`;
  const given = text(config.url) ?? '';
  if (!URL.canParse(given)) return failed('The hook has no URL.', fix);
  const url = new URL(given);
  // The rest of a URL may hold a password or a token.
  const posts = `It posts to ${url.origin}${url.pathname}`;
  const unfit = whyUnfitForHook(url, apiUrl);
  if (unfit !== undefined) return failed(`${posts}, which ${unfit}.`, fix);
  if (!url.pathname.endsWith(webhookPath) && !arrives)
    return failed(`${posts}, which does not end in ${webhookPath}.`, fix);
  if (String(config.insecure_ssl) === '1')
    return warning(
      `${posts}, and does not verify the certificate.`,
      "Enable SSL verification in the hook's settings.",
    );
  return ok(`${posts}.`);
}

export function judgeHookSecret({ secret }: Fields): Finding {
  return secret
    ? ok('The hook has a secret.')
    : failed(
        'The hook has no secret, so every delivery is refused.',
        "In the hook's settings, set the secret to the value of GITHUB_WEBHOOK_SECRET.",
      );
}

export const wasAccepted = ({ statusCode }: LogEntry) =>
  statusCode !== null && statusCode >= 200 && statusCode < 300;

/** `entries` are the newest first. `isLost`: the latest was accepted, but is not stored. */
export function judgeDeliveries(entries: LogEntry[], isLost: boolean): Finding {
  const [latest] = entries;
  if (!latest) return skipped("GitHub's log has no delivery yet. Cause an event, and check again.");
  const status = latest.statusCode ?? 0;
  const got = `The latest delivery, at ${latest.deliveredAt.toISOString()}, got ${status || 'no answer'}`;
  const recover = 'run `hookwarden audit --recover`';
  if (!wasAccepted(latest)) {
    const [meaning, fix] = explainRefusal(status);
    return failed(`${got}: ${meaning}.`, `${fix}. Then ${recover}.`);
  }
  if (isLost) {
    return failed(
      `${got}, but is not in our database.`,
      `Check that the hook's URL leads to this Hookwarden and not to another receiver. Then ${recover}.`,
    );
  }
  const failures = entries.filter((entry) => !wasAccepted(entry)).length;
  return failures === 0
    ? ok(`${got}.`)
    : warning(
        `${got}, but ${failures} of the last ${entries.length} failed.`,
        `To be sure that none is missing, ${recover}.`,
      );
}

function explainRefusal(status: number): [meaning: string, fix: string] {
  if (status === 401)
    return [
      'the secrets differ',
      "Give the hook's secret and GITHUB_WEBHOOK_SECRET the same value, and restart the server",
    ];
  if (status >= 300 && status < 400)
    return ['GitHub follows no redirect', "Set the hook's URL to where the redirect leads"];
  if (status === 404 || status === 405)
    return [
      'nothing takes webhooks at that path',
      "Correct the hook's URL, and have any proxy pass it to PORT",
    ];
  if (status === 413)
    return [
      'the body was too large',
      'Allow bodies of 25 MB in any proxy, and in intake.maxBodyMiB',
    ];
  if (status >= 400 && status < 500)
    return [
      'it was refused',
      "Read the answer in the hook's recent deliveries, and check any proxy's access rules",
    ];
  return [
    'Hookwarden was down or out of reach',
    "Check that the server runs, and that GitHub can reach it at the hook's URL",
  ];
}
