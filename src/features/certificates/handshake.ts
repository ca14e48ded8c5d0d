import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { checkServerIdentity, connect, type TLSSocket } from 'node:tls';
import { describeDuration, SECOND } from '../../platform/duration.js';
import { describeError, errorCode } from '../../platform/errors.js';
import { certificatePath } from './path.js';
import type { Handshake } from './rules/verdict.js';
import type { Target } from './target.js';

/** In TLS 1.3 a server's alert follows the end of our half of the handshake. */
const ALERT_WAIT_MS = SECOND;

/** Does a TLS handshake, sends no data, and disconnects. It throws only if the signal aborts. */
export async function tlsHandshake(
  { host, port, serverName }: Target,
  ca: string | undefined,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Handshake> {
  signal.throwIfAborted();
  const servername = (serverName ?? (isIP(host) === 0 ? host : undefined))?.replace(/\.$/, '');
  // A bad certificate is the thing to be read.
  const socket = connect({ host, port, servername, ca, rejectUnauthorized: false });
  socket.on('error', () => undefined);
  let shown: ReturnType<typeof readShown>;
  // By the time that a socket reports an error, it has forgotten the server's certificate.
  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    if (alertOf(error) !== null) shown ??= readShown(socket, servername ?? host, ca);
    return destroy(error);
  };
  // A socket's own timeout counts only idle time, so a server that drips bytes would never reach it.
  const late = `no handshake in ${describeDuration(timeoutMs)}`;
  const deadline = setTimeout(() => socket.destroy(new Error(late)), timeoutMs);
  try {
    await once(socket, 'secureConnect', { signal });
    shown = readShown(socket, servername ?? host, ca);
    const waiting = { signal: AbortSignal.timeout(ALERT_WAIT_MS) };
    const alert = await once(socket.end().resume(), 'close', waiting).then(() => null, alertOf);
    return { outcome: 'done', chain: [], verifyError: null, ...shown, alert };
  } catch (error) {
    signal.throwIfAborted();
    if (shown) return { outcome: 'done', ...shown, alert: alertOf(error) };
    const code = errorCode(error) ?? '';
    return /^(ERR_SSL_|EPROTO$)/.test(code)
      ? { outcome: 'refused', reason: alertOf(error) ?? code }
      : { outcome: 'unreachable', reason: describeError(error) };
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}

/** OpenSSL's name for the alert that the server sent, such as `certificate required`. */
function alertOf(error: unknown): string | null {
  const message = error instanceof Error ? error.message : '';
  return /:(?:ssl|tls)[\w/]* alert ([a-z ]+):/.exec(message)?.[1] ?? null;
}

function readShown(socket: TLSSocket, name: string, ca: string | undefined) {
  // `authorized` is set from this, but only once a handshake has succeeded.
  const { ssl } = socket as TLSSocket & { ssl?: { verifyError(): Error | null } | null };
  const error = ssl?.verifyError();
  const sent: X509Certificate[] = [];
  for (let next = socket.getPeerX509Certificate(); next; next = next.issuerCertificate)
    sent.push(next);
  if (!sent[0]) return undefined;
  const failure = error ?? checkServerIdentity(name, sent[0].toLegacyObject());
  const verifyError = failure ? (errorCode(failure) ?? failure.message) : null;
  return { chain: certificatePath(sent[0], sent, ca), verifyError };
}
