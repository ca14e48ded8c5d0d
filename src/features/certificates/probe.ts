import type { CertificateItem } from '../../contracts/certificates.js';
import { pause } from '../../platform/deadline.js';
import { tlsHandshake } from './handshake.js';
import { checkCertificate, verdictWithoutChain } from './rules/verdict.js';
import type { CertificatesSettings } from './settings.js';
import { readCaFile, type Target } from './target.js';

/** One target's result. Only `unreachable` is tried again. */
export async function probeTarget(
  target: Target,
  settings: CertificatesSettings,
  signal: AbortSignal,
): Promise<CertificateItem> {
  // Read anew, so that a rotated CA needs no restart.
  const ca = target.caFile === undefined ? { pem: undefined } : readCaFile(target.caFile);
  for (let attempts = 1; ; attempts += 1) {
    const verdict =
      'problem' in ca
        ? verdictWithoutChain('invalid', `Its caFile ${ca.problem}.`)
        : checkCertificate(
            await tlsHandshake(target, ca.pem, settings.timeout, signal),
            settings,
            new Date(),
          );
    if (verdict.status !== 'unreachable' || attempts >= settings.attempts) {
      return { target: target.name, ...verdict, attempts, checkedAt: new Date() };
    }
    await pause(settings.retryDelay, signal);
  }
}
