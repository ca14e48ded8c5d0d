import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, errorCode, UsageError } from '../errors.js';

export interface NewFiles {
  written: string[];
  kept: string[];
}

/** Overwrites nothing. A `.env` is for secrets, so only its owner can read it. */
export function writeNewFiles(folder: string, texts: Record<string, string>): NewFiles {
  const files: NewFiles = { written: [], kept: [] };
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(texts)) {
      const file = join(folder, name);
      files[createFile(file, text, name === '.env' ? 0o600 : 0o666) ? 'written' : 'kept'].push(
        file,
      );
    }
  } catch (error) {
    throw new UsageError(
      `${folder}: cannot be written to (${describeError(error)}). Give a folder that you may write in.`,
    );
  }
  return files;
}

/** False if the name is taken. */
function createFile(file: string, text: string, mode: number): boolean {
  try {
    writeFileSync(file, text, { flag: 'wx', mode });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

export const describeNewFiles = ({ written, kept }: NewFiles) => [
  ...written.map((file) => `Wrote ${file}`),
  ...kept.map((file) => `Kept ${file}, which already exists`),
];
