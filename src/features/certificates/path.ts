import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { inheritedEnvironment } from '../../platform/settings/environment.js';
import type { ChainLink } from './rules/verdict.js';
import { readCaFile } from './target.js';

const MAX_LENGTH = 20;
const MAX_NAME_CHARS = 200;

const parseAll = (pem: string) =>
  (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (one) => new X509Certificate(one),
  );

let defaultCas: X509Certificate[] | undefined;

function trustedCas(ca: string | undefined): X509Certificate[] {
  if (ca !== undefined) return parseAll(ca);
  const extraFile = inheritedEnvironment().NODE_EXTRA_CA_CERTS;
  const extra = defaultCas || !extraFile ? undefined : readCaFile(extraFile);
  return (defaultCas ??= parseAll(
    [...rootCertificates, extra && 'pem' in extra ? extra.pem : ''].join('\n'),
  ));
}

const expiryMs = ({ validTo }: X509Certificate) => Date.parse(validTo);

/**
 * From the server's own certificate towards a root, as a client goes: by a trusted CA where there is
 * one, and else by what the server sent. Node's own chain follows all that was sent, such as an
 * expired cross-signature that no client needs.
 */
export function certificatePath(
  leaf: X509Certificate,
  sent: X509Certificate[],
  ca: string | undefined,
): ChainLink[] {
  const trusted = trustedCas(ca);
  const path: X509Certificate[] = [];
  for (let link: X509Certificate | undefined = leaf; link && path.length < MAX_LENGTH;) {
    const subject: X509Certificate = link;
    path.push(subject);
    const issued = (by: X509Certificate) => subject.checkIssued(by) && subject.verify(by.publicKey);
    const longestLived = (candidates: X509Certificate[]) =>
      candidates
        .filter((by) => !path.includes(by) && issued(by))
        .sort((a, b) => expiryMs(b) - expiryMs(a))[0];
    // A root is its own issuer.
    link = issued(subject) ? undefined : (longestLived(trusted) ?? longestLived(sent));
  }
  return path.filter((link) => !Number.isNaN(expiryMs(link))).map(describeLink);
}

function describeLink(certificate: X509Certificate): ChainLink {
  const { subject, issuer, subjectaltname } = certificate.toLegacyObject() as Partial<
    ReturnType<X509Certificate['toLegacyObject']>
  >;
  return {
    subject: nameOf(subject?.CN ?? subject?.O ?? subjectaltname),
    issuer: nameOf(issuer?.CN ?? issuer?.O),
    expiresAt: new Date(expiryMs(certificate)),
  };
}

function nameOf(name: string | string[] = 'unnamed') {
  return [name].flat().join(', ').slice(0, MAX_NAME_CHARS);
}
