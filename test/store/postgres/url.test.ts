import fc from 'fast-check'
import { expect, test } from 'vitest'
import { withoutSecrets } from '../../../dist/store/url.js'

test.each([
  ['.watershed', '.watershed'],
  ['C:\\stores\\a', 'C:\\stores\\a'],
  ['postgres://ana:SECRET@db:5432/shop?schema=a', 'postgres://ana@db:5432/shop?schema=a'],
  [
    'postgresql://[::1]/shop?password=SECRET&sslmode=require&sslpassword=SECRET',
    'postgresql://[::1]/shop?sslmode=require',
  ],
  ['postgres://ana:SE@C#R/E?T@db/shop', 'postgres://ana@db/shop'],
  ['postgres://db/shop?password=SE@CRET', 'postgres://...'],
  ['postgres://ana:SECRET/shop', 'postgres://...'],
  ['postgres://db/shop;password=SECRET', 'postgres://db/...'],
  ['postgres:/ana:SECRET@db', '...'],
  ['host=db password=SECRET', '...'],
  ['mongodb://ana:SECRET@a:1,b:2/shop?replicaSet=r', 'mongodb://ana@a:1,b:2/shop?replicaSet=r'],
  ['mongodb+srv://a/?authMechanismProperties=A:SECRET&tlsCertificateKeyFilePassword=SECRET', 'mongodb+srv://a/'],
])('%s is shown as %s', (url, shown) => {
  expect(withoutSecrets(url)).toBe(shown)
})

test('no part of a password is shown, whatever signs it holds unescaped', () => {
  const passwords = fc.string({ unit: fc.constantFrom('Z', 'Z', ...'@#/?:&=%, \n') })
  fc.assert(
    fc.property(passwords, (password) => {
      expect(withoutSecrets(`postgres://ana:${password}@db/shop?schema=a`)).not.toContain('Z')
      expect(withoutSecrets(`mongodb://ana@a,b/shop?password=${password}`)).not.toContain('Z')
    }),
    { numRuns: 2000 },
  )
})
