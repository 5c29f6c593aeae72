import { execFileSync } from 'node:child_process'
import { chownSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeWith, programsOf } from '../../servers/programs.js'
import { item, put, textsOn } from '../backend-contract/samples.js'
import { failure, open, sql, suiteServer } from './scratch.js'

describeWith('postgresql', 'TLS to PostgreSQL', () => {
  const server = suiteServer()

  /** A self-signed certificate for a name that is not the server's address, unless that is added. */
  function certify(name: string, ...extras: string[]): string {
    const { folder } = server()
    const [key, certificate] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)]
    const request = 'req -x509 -nodes -newkey rsa:2048 -subj /CN=elsewhere'.split(' ')
    const env = { PATH: `${process.env.PATH}:${programsOf('postgresql')}` }
    execFileSync('openssl', [...request, ...extras, '-keyout', key, '-out', certificate], { env, stdio: 'pipe' })
    for (const file of [key, certificate]) chownSync(file, statSync(folder).uid, statSync(folder).gid)
    return certificate
  }

  let count = 0
  async function isEncrypted(parameters: string): Promise<unknown> {
    const name = `client${++count}`
    const backend = await open(`${server().freshUrl()}&application_name=${name}&${parameters}`)
    await put(backend, { items: [item('s', 0, name)] })
    expect(await textsOn(backend, 's')).toEqual([name])
    const query = `SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${name}'`
    return (await sql(server().url, query))[0]![0]
  }

  test('sslmode means what it does to libpq', async () => {
    const refusal = (parameters: string) => failure(`${server().freshUrl()}&${parameters}`)
    expect(await isEncrypted('')).toBe(false)
    expect(await refusal('sslmode=require')).toMatch(/^UsageError: .* without TLS/)

    const [own, other] = [certify('server'), certify('other')]
    await sql(server().url, 'ALTER SYSTEM SET ssl = on')
    await server().restart()
    for (const parameters of ['', 'sslmode=require', `sslmode=verify-ca&sslrootcert=${own}`]) {
      expect(await isEncrypted(parameters)).toBe(true)
    }
    for (const mode of ['disable', 'allow']) expect(await isEncrypted(`sslmode=${mode}`)).toBe(false)
    for (const parameters of [
      'sslmode=verify-full',
      'sslrootcert=system',
      `sslmode=verify-full&sslrootcert=${own}`,
      `sslmode=verify-ca&sslrootcert=${other}`,
      `sslmode=require&sslrootcert=${other}`,
    ]) {
      expect(await refusal(parameters)).toMatch(/^WatershedError: .* failed a TLS check/)
    }

    certify('server', '-addext', 'subjectAltName=IP:127.0.0.1')
    await server().restart()
    expect(await isEncrypted(`sslmode=verify-full&sslrootcert=${own}`)).toBe(true)

    writeFileSync(join(server().folder, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n')
    await server().restart()
    await open(`${server().freshUrl()}&sslmode=allow`)
    expect(await refusal('sslmode=disable')).toMatch(/^UsageError: .* refused the login/)
  })
})
