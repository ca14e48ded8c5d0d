// A webhook bot that accepts everything. It shares its cores with what it measures, so it reads
// plain sockets, as the load generator does.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { until } from './rig.js';

/** `arrivals` has the time at which each GUID first came whole. It answers after `delayMs`. */
export async function startBot({ delayMs = 0, status = 200 } = {}) {
  const answer = Buffer.from(`HTTP/1.1 ${status} OK\r\nContent-Length: 0\r\n\r\n`);
  const arrivals = new Map();
  const server = createServer({ noDelay: true }, (socket) => {
    let head = '';
    let bytesLeft = 0;
    socket.unref().on('error', () => undefined);
    socket.on('data', (chunk) => {
      bytesLeft -= chunk.length;
      if (!head.endsWith('\r\n\r\n')) {
        // On loopback, the headers come in one piece.
        head = chunk.latin1Slice(0, chunk.indexOf('\r\n\r\n') + 4);
        bytesLeft += head.length + Number(/content-length: (\d+)/i.exec(head)[1]);
      }
      if (bytesLeft > 0) return;
      const [, guid] = /x-github-delivery: (\S+)/i.exec(head);
      if (!arrivals.has(guid)) arrivals.set(guid, performance.now());
      head = '';
      if (delayMs > 0) setTimeout(() => socket.write(answer), delayMs);
      else socket.write(answer);
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  let expected = 0;
  return {
    url,
    arrivals,
    /** Waits for this many more than before. */
    arrived(count) {
      expected += count;
      return until('the last post at the bot', () => arrivals.size >= expected, { intervalMs: 10 });
    },
    destination: (name = 'bot') => ({ name, url, secretEnv: 'GITHUB_WEBHOOK_SECRET' }),
  };
}
