import { z } from 'zod';
import { oneOf } from '../platform/http/parameters.js';
import { SEVERITIES } from './alerts.js';

export const CERTIFICATE_STATUSES = [
  'ok',
  'expiring_soon',
  'expired',
  'invalid',
  'unreachable',
] as const;

export const certificateItem = z.object({
  target: z.string().describe('`host:port`, with the server name in brackets if one is set'),
  status: z.enum(CERTIFICATE_STATUSES),
  severity: z.enum(SEVERITIES).nullable(),
  detail: z.string(),
  expiresAt: z.date().nullable().describe('The earliest expiry in the chain that was last seen'),
  subject: z.string().nullable().describe('Of the certificate that expires first'),
  issuer: z.string().nullable().describe('Of the certificate that expires first'),
  attempts: z.int(),
  checkedAt: z.date(),
});

export type CertificateItem = z.infer<typeof certificateItem>;

export const certificateFilter = z.object({
  status: oneOf(CERTIFICATE_STATUSES),
});
export type CertificateFilter = z.output<typeof certificateFilter>;
