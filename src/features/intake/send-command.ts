import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { Command } from 'commander';
import { NAME_PATTERN, NAME_RULE } from '../../core/deliveries/rules/delivery.js';
import { sign } from '../../core/deliveries/rules/signature.js';
import { jsonOption, report, type JsonFlag } from '../../platform/cli/output.js';
import { SECOND } from '../../platform/duration.js';
import { describeError, UsageError } from '../../platform/errors.js';
import { localUrl, WEBHOOK_PATH } from '../../platform/http/local-url.js';
import { httpPost } from '../../platform/http/post.js';
import { HTTP_URL_RULE, isHttpUrl } from '../../platform/settings/http-url.js';
import { requireVariables } from '../../platform/settings/variables.js';
import type { LoadContext } from '../../runtime/command-context.js';

interface Flags extends JsonFlag {
  event: string;
  guid?: string;
  url?: string;
}

export function sendCommand(load: LoadContext): Command {
  return new Command('send')
    .description('sign a saved payload and post it, as GitHub would')
    .argument('<file>', 'a JSON payload, or - for standard input')
    .requiredOption('--event <name>', 'the event, such as pull_request')
    .option('--guid <guid>', 'the delivery GUID (default: a new one)')
    .option('--url <url>', "the webhook URL (default: this machine's)")
    .addOption(jsonOption())
    .action(async (file: string, flags: Flags) => {
      const env = requireVariables(load().config.env, 'GITHUB_WEBHOOK_SECRET');
      const {
        event,
        guid = randomUUID(),
        url = localUrl(env.HOST, env.PORT) + WEBHOOK_PATH,
      } = flags;
      if (![event, guid].every((name) => NAME_PATTERN.test(name))) {
        throw new UsageError(`--event and --guid must be ${NAME_RULE}.`);
      }
      if (!isHttpUrl(url)) throw new UsageError(`--url ${HTTP_URL_RULE}.`);
      const body = await readPayload(file);
      const { ok, status, text } = await httpPost(url, {
        body,
        headers: {
          'x-github-event': event,
          'x-github-delivery': guid,
          'x-hub-signature-256': sign(env.GITHUB_WEBHOOK_SECRET, body),
        },
        timeoutMs: 30 * SECOND,
        maxAnswerBytes: 64 * 1024,
      }).catch((cause: unknown) => {
        throw new Error(`${url} does not answer. Start it with \`hookwarden up\` or \`serve\``, {
          cause,
        });
      });
      if (!ok) throw new Error(`${url} answered ${status}: ${text}`);
      report(flags, { id: guid, event, status }, () => [`${status}: accepted as delivery ${guid}`]);
    });
}

async function readPayload(file: string): Promise<Buffer> {
  const body = await (file === '-' ? buffer(process.stdin) : readFile(file)).catch(
    (error: unknown) => {
      throw new UsageError(`${file} cannot be read: ${describeError(error)}.`);
    },
  );
  // An editor's byte order mark is no part of the payload.
  const json = body.toString('hex', 0, 3) === 'efbbbf' ? body.subarray(3) : body;
  try {
    JSON.parse(json.toString());
  } catch {
    throw new UsageError(
      `${file} is not JSON in UTF-8. Save the payload alone, without its headers.`,
    );
  }
  return json;
}
