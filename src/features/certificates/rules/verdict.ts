import type { CertificateItem } from '../../../contracts/certificates.js';
import { describeDuration } from '../../../platform/duration.js';

export interface ChainLink {
  subject: string;
  issuer: string;
  expiresAt: Date;
}

export type Handshake =
  | {
      outcome: 'done';
      chain: ChainLink[];
      /** Why it is not trusted. */
      verifyError: string | null;
      /** With which the server then ended the handshake. */
      alert?: string | null;
    }
  /** The server answered, but not with TLS that we can speak. */
  | { outcome: 'refused'; reason: string }
  | { outcome: 'unreachable'; reason: string };

export type CertificateVerdict = Omit<CertificateItem, 'target' | 'attempts' | 'checkedAt'>;

const UNKNOWN_ISSUER = 'Its issuer is unknown: send the intermediates, or set caFile';
const VERIFY_ERRORS: Partial<Record<string, string>> = {
  CERT_NOT_YET_VALID: 'It is not valid yet',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'It is self-signed: set caFile to trust it',
  ERR_TLS_CERT_ALTNAME_INVALID: 'It is for another name: renew it, or set serverName',
  SELF_SIGNED_CERT_IN_CHAIN: 'Its root is not trusted: set caFile to trust it',
  UNABLE_TO_GET_ISSUER_CERT: 'The caFile lacks its root',
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_ISSUER,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNKNOWN_ISSUER,
};

export function verdictWithoutChain(
  status: 'invalid' | 'unreachable',
  detail: string,
): CertificateVerdict {
  return { status, severity: 'critical', detail, expiresAt: null, subject: null, issuer: null };
}

interface Thresholds {
  warningBefore: number;
  criticalBefore: number;
}

export function checkCertificate(
  handshake: Handshake,
  thresholds: Thresholds,
  now: Date,
): CertificateVerdict {
  if (handshake.outcome === 'unreachable') {
    return verdictWithoutChain('unreachable', `It could not be reached: ${handshake.reason}.`);
  }
  if (handshake.outcome === 'refused') {
    const detail = `The handshake failed (${handshake.reason}). Check that this port speaks TLS.`;
    return verdictWithoutChain('invalid', detail);
  }
  const verdict = checkChain(handshake, thresholds, now);
  if (!handshake.alert) return verdict;
  const ended = `The server then ended the handshake with the alert "${handshake.alert}", as one does that wants a client certificate.`;
  return { ...verdict, detail: `${verdict.detail} ${ended}` };
}

/** `expired` wins over `invalid`, and that over `expiring_soon`. */
function checkChain(
  { chain, verifyError }: Extract<Handshake, { outcome: 'done' }>,
  { warningBefore, criticalBefore }: Thresholds,
  now: Date,
): CertificateVerdict {
  const [first] = [...chain].sort((a, b) => a.expiresAt.getTime() - b.expiresAt.getTime());
  if (first === undefined)
    return verdictWithoutChain('invalid', 'It showed no readable certificate.');

  const leftMs = first.expiresAt.getTime() - now.getTime();
  const which = `The ${first === chain[0] ? '' : 'CA '}certificate "${first.subject}"`;
  const when = first.expiresAt.toISOString().replace(/\.\d+/, '');
  if (leftMs < 0) {
    const detail = `${which} expired ${describeDuration(-leftMs)} ago, at ${when}.`;
    return { ...first, status: 'expired', severity: 'critical', detail };
  }
  if (verifyError !== null) {
    const status = verifyError === 'CERT_HAS_EXPIRED' ? 'expired' : 'invalid';
    const detail = `${VERIFY_ERRORS[verifyError] ?? 'Its chain does not verify'} (${verifyError}).`;
    return { ...first, status, severity: 'critical', detail };
  }
  const detail = `${which} expires in ${describeDuration(leftMs)}, at ${when}.`;
  const severity = leftMs < criticalBefore ? 'critical' : leftMs < warningBefore ? 'warning' : null;
  return { ...first, status: severity === null ? 'ok' : 'expiring_soon', severity, detail };
}
