import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect, type DetailedPeerCertificate, type TLSSocket } from 'node:tls';
import { pause } from '../../platform/deadline.js';
import { describeDuration } from '../../platform/duration.js';
import { describeError, errorCode } from '../../platform/errors.js';
import type { CertificateItem } from './rules/item.js';
import {
  checkCertificate,
  verdictWithoutChain,
  type ChainLink,
  type Handshake,
} from './rules/verdict.js';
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

const MAX_CHAIN_LENGTH = 20;
const MAX_NAME_CHARS = 200;

/** Does a TLS handshake, sends no data, and disconnects. It throws only if the signal aborts. */
async function tlsHandshake(
  { host, port, serverName }: Target,
  ca: string | undefined,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Handshake> {
  signal.throwIfAborted();
  const socket = connect({
    host,
    port,
    servername: (serverName ?? (isIP(host) === 0 ? host : undefined))?.replace(/\.$/, ''),
    ca,
    // A bad certificate is the thing to be read. The verdict on it is in `authorized`.
    rejectUnauthorized: false,
  }).on('error', () => undefined);
  // A socket's own timeout counts only idle time, so a server that drips bytes would never reach it.
  const late = `no handshake in ${describeDuration(timeoutMs)}`;
  const deadline = setTimeout(() => socket.destroy(new Error(late)), timeoutMs);
  try {
    await once(socket, 'secureConnect', { signal });
    const verifyError = socket.authorized ? null : String(socket.authorizationError);
    return { outcome: 'done', chain: chainOf(socket), verifyError };
  } catch (error) {
    signal.throwIfAborted();
    const code = errorCode(error) ?? '';
    return /^(ERR_SSL_|EPROTO$)/.test(code)
      ? { outcome: 'refused', reason: code }
      : { outcome: 'unreachable', reason: describeError(error) };
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}

/** From the server's own certificate to the root, as far as the server or the trusted CAs have it. */
function chainOf(socket: TLSSocket): ChainLink[] {
  const chain: ChainLink[] = [];
  let link: Partial<DetailedPeerCertificate> | undefined = socket.getPeerCertificate(true);
  while (link?.valid_to !== undefined && chain.length < MAX_CHAIN_LENGTH) {
    chain.push({
      subject: nameOf(link.subject?.CN ?? link.subject?.O ?? link.subjectaltname),
      issuer: nameOf(link.issuer?.CN ?? link.issuer?.O),
      expiresAt: new Date(link.valid_to),
    });
    // A root is its own issuer.
    link = link.issuerCertificate === link ? undefined : link.issuerCertificate;
  }
  return chain.filter(({ expiresAt }) => !Number.isNaN(expiresAt.getTime()));
}

function nameOf(name: string | string[] = 'unnamed') {
  return [name].flat().join(', ').slice(0, MAX_NAME_CHARS);
}
