import { expect, test } from 'vitest'
import { addressOf } from '../../../dist/store/postgres/address.js'

test.each([
  ['postgres://ana:a%2Fb@c+d@db:6000/shop', { user: 'ana', password: 'a/b@c+d', host: 'db', port: 6000 }],
  ['postgresql://[::1]/my%20shop?user=ana&password=a+b=', { host: '::1', database: 'my shop', password: 'a+b=' }],
  ['postgres:///shop?host=/run/postgresql', { host: '/run/postgresql', database: 'shop' }],
  ['postgres://%2Frun%2Fpostgresql/shop', { host: '/run/postgresql' }],
])('%s is read as libpq reads it', (url, login) => {
  expect(addressOf(url)).toMatchObject({ schema: 'watershed', login })
})

test.each([
  ['postgres://ana:12/SECRET@db/shop', /malformed URL/],
  ['postgres://ana:SECRET#SECRET@db/shop', /malformed URL/],
  ['postgres://ana:SECRET%@db/shop', /malformed URL/],
  ['postgres://ana:SECRET@a,b/shop', /with one host/],
  ['postgres://ana:SECRET@db:70000/shop', /malformed URL/],
  ['postgres://db/shop?password=a&SECRET', /unknown parameter/],
  ['postgres://ana:SECRET@db/shop?shema=a', /Did you mean "schema"/],
  [`postgres://ana:SECRET@db/shop?schema=${'é'.repeat(32)}`, /another schema name/],
  ['postgres://ana:SECRET@db/shop?schema=pg_temp', /another schema name/],
  ['postgres://ana:SECRET@db/shop?sslmode=yes', /unknown sslmode/],
  ['postgres://ana:SECRET@db/shop?sslmode=verify-ca', /sslrootcert/],
  ['postgres://db/shop?sslkey=missing.key&sslpassword=SECRET', /TLS files.*missing.key/],
])('%s is refused', (url, message) => {
  expect(() => addressOf(url)).toThrow(message)
  expect(() => addressOf(url)).not.toThrow('SECRET')
})
