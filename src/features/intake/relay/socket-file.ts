import { once } from 'node:events';
import { lstat, unlink } from 'node:fs/promises';
import { connect, type Server } from 'node:net';
import { describeError, errorCode, UsageError } from '../../../platform/errors.js';

/** The system cuts a longer path in silence. This is macOS's limit, and Linux's is 4 more. */
const MAX_PATH_BYTES = 103;

/** Listens on a Unix socket that its owner and group alone may use. That is its only guard. */
export async function listenOnSocket(server: Server, path: string): Promise<void> {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw new UsageError(
      `RELAY_SOCKET is over ${MAX_PATH_BYTES} bytes long. Use a shorter or a relative path.`,
    );
  }
  await clearStaleSocket(path);
  // Mode 0660 from the start. A chmod afterwards would leave a moment in which anyone can connect.
  const umask = process.umask(0o117);
  try {
    server.listen(path);
  } finally {
    process.umask(umask);
  }
  await once(server, 'listening').catch((error: unknown) => {
    throw new UsageError(
      `RELAY_SOCKET cannot be used: ${describeError(error)}. Its folder must exist and be writable.`,
    );
  });
}

async function clearStaleSocket(path: string): Promise<void> {
  const file = await lstat(path).catch(() => undefined);
  if (!file) return;
  if (!file.isSocket()) {
    throw new UsageError(`RELAY_SOCKET names ${path}, which is not a socket. Choose another path.`);
  }
  const probe = connect(path);
  const refusal = await once(probe, 'connect').then(() => undefined, errorCode);
  probe.destroy();
  if (refusal !== 'ECONNREFUSED') {
    throw new UsageError(
      `Another process listens on ${path}. Give each server its own RELAY_SOCKET.`,
    );
  }
  await unlink(path);
}
