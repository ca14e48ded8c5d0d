export const WEBHOOK_PATH = '/webhooks/github';

/** The URL by which this machine reaches a listener that is bound to `host`. */
export function localUrl(host: string | undefined, port: number): string {
  const name =
    host === undefined || host === '0.0.0.0' ? '127.0.0.1' : host === '::' ? '::1' : host;
  return `http://${name.includes(':') ? `[${name}]` : name}:${port}`;
}
