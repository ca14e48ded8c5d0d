import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onFinished } from './services.js';

/**
 * A stand-in for someone else's HTTP server, on loopback. It records each request, and answers
 * with what `answer` returns: `{ status, body, headers }`, `'hang'` or `'reset'`. Replace `answer` at will.
 */
export async function startEndpoint(answer = () => ({ body: 'OK' })) {
  const endpoint = { url: '', requests: [], answer };
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0));
    const { pathname, searchParams } = new URL(incoming.url, endpoint.url);
    const request = {
      method: incoming.method,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers: incoming.headers,
      bytes,
      body: bytes.toString(),
    };
    endpoint.requests.push(request);
    const reply = await endpoint.answer(request);
    if (reply === 'hang') return;
    if (reply === 'reset') return void incoming.socket.resetAndDestroy();
    const { status = 200, body = '', headers = {} } = reply;
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onFinished(() => server.close().closeAllConnections());
  endpoint.url = `http://127.0.0.1:${server.address().port}`;
  return endpoint;
}
