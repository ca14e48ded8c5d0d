import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import { parseJson } from '../../platform/text/raw-json.js';
import type { ServiceName } from '../../runtime/health/report.js';
import { freePort } from './ports.js';
import { readIfPresent, writePrivateFile } from './private-files.js';

/** What a stack keeps from one start to the next, so that its addresses stay the same. */
export type StackState = ReturnType<typeof openStackState>;

const stateSchema = z.object({
  ports: z.record(z.string(), z.int().min(1).max(65_535)),
  secrets: z.record(z.string(), z.string()),
});

export function openStackState(directory: string) {
  const file = join(directory, 'stack.json');
  const { ports, secrets } = read(file);
  const save = () => writePrivateFile(file, `${JSON.stringify({ ports, secrets }, null, 2)}\n`);

  /** A random value that is made once. */
  function secret(name: string): string {
    const value = (secrets[name] ??= randomBytes(24).toString('hex'));
    save();
    return value;
  }

  return {
    secret,
    /** A free port: the usual one if there is one, else the one used last time, else any. */
    async port(name: string, usual?: number) {
      const port = await freePort(usual, ports[name]);
      ports[name] = port;
      save();
      return port;
    },
    password(service: ServiceName) {
      const folder = join(directory, service);
      if (secrets[service] === undefined && existsSync(folder)) {
        throw new UsageError(
          `The password for the data in ${folder} is missing from ${file}. ` +
            'Restore that file, or move the folder away to start empty.',
        );
      }
      return secret(service);
    },
  };
}

function read(file: string): z.infer<typeof stateSchema> {
  const text = readIfPresent(file);
  if (text === undefined) return { ports: {}, secrets: {} };
  const { data } = stateSchema.safeParse(parseJson(text));
  if (data) return data;
  throw new UsageError(
    `${file} is damaged. Restore it, or move its whole folder away to start empty.`,
  );
}
