import { createPrivateKey } from 'node:crypto';
import { UsageError } from '../errors.js';
import { readTextFile } from '../settings/text-file.js';
import type { Environment } from '../settings/variables.js';

export type GitHubCredentials =
  { kind: 'token'; token: string } | { kind: 'app'; appId: string; privateKey: string };

export function hasCredentials(env: Environment): boolean {
  return (env.GITHUB_APP_ID ?? env.GITHUB_TOKEN) !== undefined;
}

/** Null if none are set. An App wins over a token, which a shell or a CI job may have for other uses. */
export function gitHubCredentials(env: Environment): GitHubCredentials | null {
  const { GITHUB_APP_ID: appId, GITHUB_APP_PRIVATE_KEY_PATH: path, GITHUB_TOKEN: token } = env;
  const key = env.GITHUB_APP_PRIVATE_KEY ?? (path === undefined ? undefined : readKeyFile(path));
  if (appId === undefined && key === undefined)
    return token === undefined ? null : { kind: 'token', token };
  if (appId === undefined || key === undefined) {
    throw new UsageError(
      'A GitHub App needs both GITHUB_APP_ID and its key, in GITHUB_APP_PRIVATE_KEY or GITHUB_APP_PRIVATE_KEY_PATH.',
    );
  }
  return { kind: 'app', appId, privateKey: normalisePrivateKey(key) };
}

function readKeyFile(path: string): string {
  const text = readTextFile(path);
  if (text !== undefined) return text;
  throw new UsageError(
    'GITHUB_APP_PRIVATE_KEY_PATH names a file that does not exist. Correct the path. In a container, the file must be mounted: see docs/operate/docker.md.',
  );
}

/** Takes PEM as it is, with escaped or lost newlines, or in base64. */
function normalisePrivateKey(text: string): string {
  const pem = text.includes('-----BEGIN') ? text : Buffer.from(text, 'base64').toString();
  const [, label, body] = /-----BEGIN ([A-Z ]+)-----([^-]+)-----END/.exec(pem) ?? [];
  try {
    const key = createPrivateKey({
      key: Buffer.from((body ?? '').replace(/\\[rn]|\s/g, ''), 'base64'),
      format: 'der',
      type: label === 'RSA PRIVATE KEY' ? 'pkcs1' : 'pkcs8',
    });
    if (key.asymmetricKeyType === 'rsa')
      return key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    // OpenSSL's words for a bad key help nobody.
  }
  throw new UsageError(
    "The GitHub App's private key is not an RSA key in PEM. Use the whole .pem file from the App's settings: as it is, with \\n for newlines, or in base64.",
  );
}

/** GitHub's own hosts keep a delivery log for 3 days, and an Enterprise Server for 7. */
export function deliveryLogDays({ GITHUB_API_URL }: Pick<Environment, 'GITHUB_API_URL'>): number {
  return GITHUB_API_URL.endsWith('/api/v3') ? 7 : 3;
}

/** github.com and Enterprise Cloud, where the rate limits cannot be turned off. */
export function isHostedByGitHub({ GITHUB_API_URL }: Pick<Environment, 'GITHUB_API_URL'>): boolean {
  return /^api\.(github|[^.]+\.ghe)\.com$/.test(new URL(GITHUB_API_URL).hostname);
}
