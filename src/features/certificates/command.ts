import { Command, Option } from 'commander';
import {
  CERTIFICATE_STATUSES,
  type CertificateFilter,
  type CertificateItem,
} from '../../contracts/certificates.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../platform/cli/output.js';
import { connect } from '../../sdk/client.js';
import { paginate } from '../../sdk/collection.js';

const NONE =
  'None found. Targets are set in workers.certificates.targets, and show after a cycle or `hookwarden run certificates`.';

export function certificatesCommand() {
  return new Command('certificates')
    .description("show each TLS target's last result")
    .addOption(new Option('--status <status>').choices(CERTIFICATE_STATUSES))
    .addOption(jsonOption())
    .action(async ({ json, status }: JsonFlag & CertificateFilter) => {
      const { list } = (await connect()).certificates;
      const items: CertificateItem[] = [];
      for await (const item of paginate(list, { status, limit: 1000 })) items.push(item);
      const rows = items.map((item) => [
        item.target,
        item.status,
        item.severity,
        relativeTime(item.expiresAt),
        relativeTime(item.checkedAt),
        item.status === 'ok' ? null : item.detail,
      ]);
      const header = ['TARGET', 'STATUS', 'SEVERITY', 'EXPIRES', 'CHECKED', 'DETAIL'];
      report({ json }, { items, nextCursor: null }, () =>
        rows.length === 0 ? [NONE] : table(header, rows),
      );
    });
}
