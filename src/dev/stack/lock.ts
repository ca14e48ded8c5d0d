import { randomInt, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isRunning } from '../../platform/process-table.js';

export type Lock = { held: true; release: () => void } | { held: false; holderPid: number };

const ATTEMPTS = 5;

/**
 * A lock that ends with its process, even after `kill -9`.
 *
 * Each contender adds a claim to the directory and then checks for another live claim. Of two that race,
 * at least one sees the other, so both may step back but both never win. Unlike with a single lock
 * file, clearing a dead owner's claim cannot remove a new one.
 */
export async function tryLock(directory: string): Promise<Lock> {
  mkdirSync(directory, { recursive: true });
  const own = `${process.pid}_${identify(process.pid)?.startedAt ?? ''}_${randomUUID()}`;
  const release = () => rmSync(join(directory, own), { force: true });

  for (let attempt = 1; ; attempt++) {
    writeFileSync(join(directory, own), '');
    const holderPid = findOtherHolder(directory, own);
    if (holderPid === undefined) return { held: true, release };
    release();
    if (attempt === ATTEMPTS) return { held: false, holderPid };
    await sleep(randomInt(10, 80));
  }
}

function findOtherHolder(directory: string, own: string): number | undefined {
  for (const claim of readdirSync(directory)) {
    if (claim === own) continue;
    const [pid, startedAt = ''] = claim.split('_');
    if (isRunning({ pid: Number(pid), startedAt })) return Number(pid);
    rmSync(join(directory, claim), { force: true });
  }
  return undefined;
}
