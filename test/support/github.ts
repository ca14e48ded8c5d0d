import { generateKeyPairSync } from 'node:crypto';
import { startSimulatedGitHub } from '../../src/dev/github/simulated-github.js';
import { onFinished } from './services.js';

const TOKEN = 'ghp_simulated';
const APP_ID = 1;
let keys;

/**
 * The simulated GitHub, whose entry file is its manual, closed with the test. `env` holds the
 * variables that reach it with a token, and `appEnv` those that reach it as an App.
 */
export async function startGitHub(options = {}) {
  const github = await startSimulatedGitHub({ tokens: [TOKEN], ...options });
  onFinished(() => github.close());
  const env = { GITHUB_API_URL: github.url, GITHUB_TOKEN: TOKEN };
  return {
    ...github,
    env,
    // A key takes long to make, so only a test that asks for one pays for it.
    get appEnv() {
      keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 });
      github.settings.app = { id: APP_ID, publicKey: keys.publicKey };
      return {
        GITHUB_API_URL: github.url,
        GITHUB_APP_ID: String(APP_ID),
        GITHUB_APP_PRIVATE_KEY: keys.privateKey.export({ type: 'pkcs1', format: 'pem' }),
      };
    },
  };
}
