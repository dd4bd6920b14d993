import { expect, test } from 'vitest';
import { Secrets } from '../../dist/chaos/store/secrets.js';

test.each([
  ['postgres://app:', 's3cr&t:w0rd', '@db/shop'],
  ['redis://:', 'hunter2', '@cache'],
  ['host=db\npassword=', 'hunter2', ' user=app'],
  ['PGPASSWORD=', 'Pa$$w0rd', ''],
  ['\r\nAuthorization: Basic ', 'YTpi', '\r\n'],
  ['{"authorization":"Bearer ', 'ey.J-0', '"}'],
])('%j has its credential masked in text, and from then on in bytes', (lead, secret, rest) => {
  const secrets = new Secrets();
  const masked = lead + '*'.repeat(secret.length) + rest;
  expect(secrets.masked({ error: lead + secret + rest })).toEqual({ error: masked });
  expect(String(secrets.maskBytes(Buffer.from(`${lead}${secret}${rest}2B`)))).toBe(`${masked}2B`);
});

test("a header's value is masked wherever it turns up, unless it is short or a trial's identity", () => {
  const secrets = new Secrets();
  ['Bearer none', 'Token t0123456789ab', 'theme=dark; sid=0a1b2c3d4e5f'].forEach(secrets.add);
  expect(secrets.mask('none t0123456789ab dark 0a1b2c3d4e5f')).toBe('none t0123456789ab dark ************');
});

test('a key is masked with its punctuation, and never in the names that plans are made of', () => {
  const secrets = new Secrets();
  ['k3!Zq8#Lm2$Xv9', 'chargeCardV2'].forEach(secrets.add);
  expect(secrets.masked({ at: { activity: 'chargeCardV2' }, error: 'k3!Zq8#Lm2$Xv9 chargeCardV2' })).toEqual({
    at: { activity: 'chargeCardV2' },
    error: '************** ************',
  });
});
