import { rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { beforeAll, expect, test } from 'vitest';
import { probeTarget } from '../../../src/features/certificates/probe.js';
import { certificatesSettings } from '../../../src/features/certificates/settings.js';
import { resolveTargets } from '../../../src/features/certificates/target.js';
import { DAY } from '../../../src/platform/duration.js';
import { freePort } from '../../support/services.js';
import { createRoot, issue, startTcpServer, startTlsServer } from '../../support/tls.js';
import { waitFor } from '../../support/wait.js';

let root;
beforeAll(async () => void (root = await createRoot()));

function probe(target, settings = {}, signal = new AbortController().signal) {
  const all = certificatesSettings.parse({ retryDelay: '1ms', ...settings });
  return probeTarget(resolveTargets([{ caFile: root.caFile, ...target }])[0], all, signal);
}

test.each([
  [{ days: 30.1 }, 'ok', null, 'expires in 30d'],
  [{ days: 29.9 }, 'expiring_soon', 'warning', 'expires in 29d'],
  [{ days: 7.1 }, 'expiring_soon', 'warning', 'expires in 7d'],
  [{ days: 6.9 }, 'expiring_soon', 'critical', 'expires in 6d'],
  [{ days: -1 }, 'expired', 'critical', '"leaf" expired 1d'],
  [{ days: -1, dns: 'other.test' }, 'expired', 'critical', 'expired'],
  [{ days: -1, by: undefined }, 'expired', 'critical', 'expired'],
  [{ days: 3, dns: 'other.test' }, 'invalid', 'critical', 'for another name'],
  [{ days: 90, by: undefined }, 'invalid', 'critical', 'self-signed'],
  [{ days: 90, from: 1 }, 'invalid', 'critical', 'not valid yet'],
])('the certificate %o is %s, %s, with no retry', async (spec, status, severity, detail) => {
  const { target, sockets } = await startTlsServer(await issue({ by: root, ...spec }));
  const result = await probe({ target });
  expect(result).toMatchObject({ status, severity, detail: expect.stringContaining(detail) });
  expect((result.expiresAt - Date.now()) / DAY).toBeCloseTo(spec.days, 2);
  expect(sockets).toHaveLength(1);
});

test.each([
  [10, true, 'expiring_soon'],
  [-1, true, 'expired'],
  [-1, false, 'expired'],
])('an intermediate with %d days left (trusted: %s) makes it %s', async (days, trusted, status) => {
  const by = await issue({ name: 'middle', days, by: root, ca: true });
  const { target } = await startTlsServer(await issue({ by }));
  const result = await probe({ target, ...(!trusted && { caFile: undefined }) });
  expect(result).toMatchObject({ status, subject: 'middle' });
  expect(result.detail).toContain('The CA certificate "middle"');
});

test('a root that the server does not send counts too', async () => {
  const old = await createRoot({ days: 3 });
  const { target } = await startTlsServer(await issue({ by: old }));
  expect(await probe({ target, caFile: old.caFile })).toMatchObject({ status: 'expiring_soon' });
});

test('a private CA is trusted only through its file, which is read each time', async () => {
  const own = await createRoot();
  const { target } = await startTlsServer(await issue({ by: own }));
  expect((await probe({ target, caFile: undefined })).detail).toContain('issuer is unknown');
  expect((await probe({ target, caFile: own.caFile })).status).toBe('ok');
  rmSync(own.caFile);
  expect((await probe({ target, caFile: own.caFile })).detail).toContain('does not exist');
});

test("the server name, or else a URL's host, is asked for and checked", async () => {
  const { server, target, port } = await startTlsServer(await issue({ by: root }));
  server.addContext('api.test', await issue({ by: root, dns: 'api.test', days: 20 }));
  server.addContext('localhost', await issue({ by: root, days: -1 }));
  expect((await probe({ target, serverName: 'api.test' })).status).toBe('expiring_soon');
  expect((await probe({ target, serverName: 'other.test' })).status).toBe('invalid');
  expect((await probe({ url: `https://localhost:${port}/hook` })).status).toBe('expired');
});

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

test.runIf(hasIpv6)('an IPv6 address is probed', async () => {
  const { target } = await startTlsServer(await issue({ by: root }), '::1');
  expect(await probe({ target })).toMatchObject({ target, status: 'ok' });
});

test('a port that speaks no TLS is invalid', async () => {
  const { target } = await startTcpServer((socket) => socket.write('HTTP/1.1 400 Bad\r\n\r\n'));
  expect(await probe({ target })).toMatchObject({ status: 'invalid', attempts: 1 });
});

test('a closed port is unreachable after three attempts', async () => {
  expect(await probe({ target: `127.0.0.1:${await freePort()}` })).toMatchObject({
    status: 'unreachable',
    attempts: 3,
    detail: expect.stringContaining('ECONNREFUSED'),
  });
});

test('a target that answers the second attempt is ok', async () => {
  const { server } = await startTlsServer(await issue({ by: root }));
  const { target, sockets } = await startTcpServer((socket) =>
    sockets.length === 0 ? socket.destroy() : server.emit('connection', socket),
  );
  expect(await probe({ target })).toMatchObject({ status: 'ok', attempts: 2 });
});

test('the timeout ends a handshake that drips bytes', async () => {
  const { target } = await startTcpServer((socket) => {
    socket.write(Buffer.from('1603033000', 'hex')); // The head of a 12 kB record.
    const drip = setInterval(() => socket.write('\0'), 10);
    socket.on('close', () => clearInterval(drip));
  });
  expect(await probe({ target }, { timeout: '150ms', attempts: 1 })).toMatchObject({
    status: 'unreachable',
    detail: 'It could not be reached: no handshake in 150ms.',
  });
});

test('a stop hangs up, and gives no result', async () => {
  const { target, sockets } = await startTcpServer((socket) => socket.resume());
  const controller = new AbortController();
  const probing = probe({ target }, { timeout: '1h', attempts: 1 }, controller.signal);
  await waitFor(() => sockets.length === 1);
  controller.abort(new Error('stopped'));
  await expect(probing).rejects.toThrow('stopped');
  await waitFor(() => sockets[0].destroyed);
});

test.each([-1, 3])(
  'a cross-signature with %d days left, which no client needs, does not count',
  async (days) => {
    const cross = await issue({ sameAs: root, by: await createRoot(), days, ca: true });
    const leaf = await issue({
      by: await issue({ name: 'middle', days: 900, by: root, ca: true }),
    });
    const { target } = await startTlsServer({ ...leaf, cert: leaf.cert + cross.pem });
    expect(await probe({ target })).toMatchObject({ status: 'ok', subject: 'leaf' });
  },
);

test('a cross-signature that is the only way to a trusted root counts', async () => {
  const fresh = await createRoot();
  const cross = await issue({ sameAs: fresh, by: root, days: -1, ca: true });
  const leaf = await issue({ by: fresh });
  const { target } = await startTlsServer({ ...leaf, cert: leaf.cert + cross.pem });
  expect(await probe({ target })).toMatchObject({ status: 'expired' });
});

test.each([
  ['TLSv1.2', { days: 90 }, 'ok', 'handshake failure'],
  ['TLSv1.2', { days: 3 }, 'expiring_soon', 'handshake failure'],
  ['TLSv1.2', { dns: 'other.test' }, 'invalid', 'handshake failure'],
  ['TLSv1.2', { by: undefined }, 'invalid', 'handshake failure'],
  ['TLSv1.3', { days: 90 }, 'ok', 'certificate required'],
])(
  'a %s server that shows %j and then wants our certificate is %s, with the alert %j',
  async (maxVersion, spec, status, alert) => {
    const options = { maxVersion, requestCert: true, rejectUnauthorized: true };
    const { target } = await startTlsServer({ ...(await issue({ by: root, ...spec })), options });
    expect(await probe({ target })).toMatchObject({
      status,
      subject: 'leaf',
      detail: expect.stringContaining(`the alert "${alert}"`),
    });
  },
);
