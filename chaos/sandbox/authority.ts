import { generateKeyPair, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { promisify } from 'node:util';
import forge from 'node-forge';
import { unique } from '../core/unique.js';

/** A certificate authority that lasts for one run. Its key is never written down. */
export interface Authority {
  /** An environment, changed so that its process trusts this authority. */
  trustedIn(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv;
  contextFor(name: string): SecureContext;
}

const { pki, md } = forge;
const DAY_MS = 86_400_000;
const ISSUER = [{ name: 'commonName', value: 'saga-chaos' }];
/** OpenSSL, Go and Rust read the first. Node, curl, requests, AWS's SDKs and gRPC each have their own. */
const BUNDLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'AWS_CA_BUNDLE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
];

async function newKey(): Promise<string> {
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return privateKey.export({ type: 'pkcs1', format: 'pem' }) as string;
}

function certify(
  key: string,
  signer: string,
  subject: typeof ISSUER,
  extensions: object[],
): forge.pki.Certificate {
  const certificate = pki.createCertificate();
  const { n, e } = pki.privateKeyFromPem(key);
  certificate.publicKey = pki.setRsaPublicKey(n, e);
  certificate.serialNumber = `01${randomBytes(15).toString('hex')}`;
  certificate.validity = {
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 30 * DAY_MS),
  };
  certificate.setSubject(subject);
  certificate.setIssuer(ISSUER);
  certificate.setExtensions([...extensions, { name: 'subjectKeyIdentifier' }]);
  certificate.sign(pki.privateKeyFromPem(signer), md.sha256.create());
  return certificate;
}

/** In the format JKS. Java reads no checksum when it is given no password. */
function javaTrustStore(bundle: string): Buffer {
  const certificates = forge.pem.decode(bundle).filter(({ type }) => type === 'CERTIFICATE');
  const store = forge.util.createBuffer();
  // The magic number, and the version.
  store.putInt32(0xfeedfeed).putInt32(2).putInt32(certificates.length);
  for (const [index, { body }] of certificates.entries()) {
    // The entry's kind, its alias, and a time of 0.
    store.putInt32(2).putInt16(`${index}`.length).putBytes(`${index}`).putInt32(0).putInt32(0);
    store.putInt16(5).putBytes('X.509').putInt32(body.length).putBytes(body);
  }
  return Buffer.from(store.getBytes(), 'latin1');
}

/** TLS on other ports than that of HTTPS passes through, so the real authorities and the user's own stay trusted. */
function trustedSoFar(env: NodeJS.ProcessEnv): string[] {
  const files = unique(BUNDLES.flatMap((name) => env[name] ?? [])).filter(existsSync);
  return [...rootCertificates, ...files.map((file) => readFileSync(file, 'utf8'))];
}

export async function createAuthority(folder: string, env: NodeJS.ProcessEnv): Promise<Authority> {
  const [own, key] = await Promise.all([newKey(), newKey()]);
  const root = certify(own, own, ISSUER, [
    { name: 'basicConstraints', cA: true, critical: true },
    { name: 'keyUsage', keyCertSign: true, critical: true },
  ]);
  const [bundle, store] = [join(folder, 'ca.pem'), join(folder, 'ca.jks')];
  const trusted = [pki.certificateToPem(root), ...trustedSoFar(env)].join('\n');
  await Promise.all([writeFile(bundle, trusted), writeFile(store, javaTrustStore(trusted))]);

  function issue(name: string): SecureContext {
    const certificate = certify(
      key,
      own,
      [{ name: 'commonName', value: 'saga-chaos host' }],
      [
        { name: 'subjectAltName', altNames: [{ type: 2, value: name }] },
        { name: 'extKeyUsage', serverAuth: true },
        { name: 'authorityKeyIdentifier', keyIdentifier: root.generateSubjectKeyIdentifier().getBytes() },
      ],
    );
    return createSecureContext({ key, cert: pki.certificateToPem(certificate) });
  }
  const contexts = new Map<string, SecureContext>();
  return {
    trustedIn: (given) => ({
      ...given,
      ...Object.fromEntries(BUNDLES.map((name) => [name, bundle])),
      JAVA_TOOL_OPTIONS: `${given.JAVA_TOOL_OPTIONS ?? ''} "-Djavax.net.ssl.trustStore=${store}"`,
    }),
    contextFor: (name) => contexts.get(name) ?? contexts.set(name, issue(name)).get(name)!,
  };
}
