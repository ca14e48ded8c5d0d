// @peculiar/x509 needs this to be loaded first.
import 'reflect-metadata';
import { KeyObject, randomUUID, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { DAY } from '../../src/platform/duration.js';
import { createFolder } from './process.js';
import { onFinished } from './services.js';

const EC = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const LOOPBACK = [
  { type: 'dns', value: 'localhost' },
  { type: 'ip', value: '127.0.0.1' },
  { type: 'ip', value: '::1' },
];

/** A certificate that expires in `days`, signed `by` another or by itself. `cert` is its chain.
 * With `sameAs`, it is a cross-signature of that CA. */
export async function issue({
  name = 'leaf',
  days = 90,
  from = -400,
  by,
  ca = false,
  dns,
  sameAs,
} = {}) {
  const keys = sameAs?.keys ?? (await webcrypto.subtle.generateKey(EC, true, ['sign', 'verify']));
  const subject = sameAs?.subject ?? [{ CN: [name] }];
  const names = dns ? [{ type: 'dns', value: dns }] : LOOPBACK;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: by?.subject ?? subject,
    notBefore: new Date(Date.now() + from * DAY),
    notAfter: new Date(Date.now() + days * DAY),
    signingAlgorithm: EC,
    publicKey: keys.publicKey,
    signingKey: (by?.keys ?? keys).privateKey,
    extensions: [
      new x509.BasicConstraintsExtension(ca, undefined, true),
      ...(ca ? [] : [new x509.SubjectAlternativeNameExtension(names)]),
    ],
  });
  const pem = `${certificate.toString('pem')}\n`;
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  // As servers do, it sends the intermediates and leaves the root out.
  return { subject, keys, pem, key, by, cert: pem + (by?.by ? by.cert : '') };
}

export async function createRoot({ days = 3650 } = {}) {
  const root = await issue({ name: `root ${randomUUID()}`, days, ca: true });
  return { ...root, caFile: join(createFolder({ 'ca.pem': root.pem }), 'ca.pem') };
}

async function listen(server, host = '127.0.0.1') {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  await once(server.listen(0, host), 'listening');
  onFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address();
  const target = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  return { server, sockets, port, target };
}

export const startTlsServer = ({ key, cert, options }, host) =>
  listen(
    createServer({ key, cert, ...options }, (socket) => socket.on('error', () => undefined)),
    host,
  );

export const startTcpServer = (onConnection) => listen(createTcpServer(onConnection));
