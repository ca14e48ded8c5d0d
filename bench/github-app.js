import { generateKeyPairSync } from 'node:crypto';
import { eventEnvelope, pullRequestBody } from '../dist/dev/github/bodies.js';
import { startSimulatedGitHub } from '../dist/dev/github/simulated-github.js';

const APP_ID = 1;

/** The simulated GitHub, with an App that may write, and which sends the webhooks of its writes. `env` reaches it as that App. */
export async function startGitHubApp(settings = {}) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const github = await startSimulatedGitHub({
    app: { id: APP_ID, publicKey },
    onEvent: (event, payload) => github.emit(event, payload),
    ...settings,
  });
  Object.assign(github.app.permissions, {
    pull_requests: 'write',
    issues: 'write',
    contents: 'write',
    checks: 'read',
    statuses: 'read',
  });
  const env = {
    GITHUB_API_URL: github.url,
    GITHUB_APP_ID: String(APP_ID),
    GITHUB_APP_PRIVATE_KEY: privateKey.export({ type: 'pkcs1', format: 'pem' }),
  };
  return { github, env };
}

export const emitPullRequest = (github, action, pull, options) =>
  github.emit(
    'pull_request',
    { action, pull_request: pullRequestBody(pull), ...eventEnvelope(pull.repository) },
    options,
  );

/** For a day after a repository is first seen, a head with no checks is a gap, which costs requests. */
export const makeLongKnown = (db, repository) =>
  db.query(`UPDATE github_repositories SET first_seen_at = '2020-01-01' WHERE id = $1`, [
    repository.id,
  ]);
