import { expect, test } from 'vitest'
import { LOOK_BACK_MAX } from '../../../dist/store/backend.js'
import { describeWith } from '../../servers/programs.js'
import { all, blobItem, commitOf, dropAll, item, placesOn, put, textsOn } from '../backend-contract/samples.js'
import { changed, failure, open, sql, suiteServer } from './scratch.js'

describeWith('postgresql', 'a store in PostgreSQL', () => {
  const server = suiteServer({ default_transaction_isolation: 'repeatable read', synchronous_commit: 'off' })
  const schemaOf = (url: string) => new URL(url).searchParams.get('schema')

  test('keeps to its schema, whatever its name, and follows it when it is renamed', async () => {
    const names = ['watershed', 'Watershed', `a"; $$ '\\ é, public`]
    const urls = [server().url, ...names.slice(1).map((name) => `${server().url}?schema=${encodeURIComponent(name)}`)]
    for (const [index, url] of urls.entries()) await put(await open(url), { items: [item('s', 0, names[index])] })
    for (const [index, url] of urls.entries()) expect(await textsOn(await open(url), 's')).toEqual([names[index]])
    expect(await sql(server().url, `SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace`)).toEqual(
      [],
    )

    await sql(server().url, 'ALTER SCHEMA watershed RENAME TO moved')
    const moved = await open(`${server().url}?schema=moved`, false)
    await put(moved, { items: [item('s', 1)] })
    expect(await placesOn(moved, 's')).toEqual([0, 1])
  })

  test('is made once by many that open it together', async () => {
    for (let round = 0; round < 3; round++) {
      const url = server().freshUrl()
      const backends = await Promise.all(Array.from({ length: 5 }, () => open(url)))
      for (const backend of backends) await put(backend, {})
      expect((await backends[0]!.look(0)).revision).toBe(5)
    }
  })

  test('is not made unasked, nor among the tables of others', async () => {
    const url = server().freshUrl()
    expect(await failure(url, open(url, false))).toMatch(/^UsageError: There is no store in "postgres:.*schema=store/)
    await sql(url, `CREATE SCHEMA ${schemaOf(url)}; CREATE TABLE head (revision int)`)
    expect(await failure(url)).toMatch(/^UsageError: .* tables that are not Watershed's/)
    expect(await sql(url, 'SELECT tablename FROM pg_tables WHERE schemaname = current_schema')).toEqual([['head']])
  })

  test('of a newer format is refused, also by those that have it open', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    await sql(url, 'UPDATE head SET watershed_format = 99')
    for (const call of [
      () => open(url),
      () => backend.look(0, { writer: 'old', ms: 1000 }),
      () => backend.commit(commitOf(1)),
    ]) {
      expect(await failure(url, call())).toMatch(/^UsageError: .* has format 99, from a newer Watershed/)
    }
    expect(await sql(url, 'SELECT revision, turn_writer FROM head')).toEqual([['0', null]])
  })

  test('needs no more than a schema of its own, and says what is wrong with a login', async () => {
    const [url, others] = [server().freshUrl(), server().freshUrl()]
    const login = { username: 'ana', password: 'her-secret' }
    const asAna = changed(url, login)
    await sql(url, `CREATE ROLE ana LOGIN PASSWORD 'her-secret' CONNECTION LIMIT 10`)
    await sql(url, `CREATE SCHEMA closed`)
    await open(others)
    for (const denied of [asAna, changed(others, login), changed(asAna, { search: 'schema=closed' })]) {
      expect(await failure(denied)).toMatch(/^UsageError: .*ana@127.* needs a privilege/)
    }
    expect(await failure(changed(asAna, { password: 'not-her-secret' }))).toMatch(/^UsageError: .* refused the login/)
    expect(await failure(changed(asAna, { password: '' }))).toMatch(/^UsageError: .* refused the login/)
    expect(await failure(changed(asAna, { pathname: 'nothing' }))).toMatch(/^UsageError: .* does not exist/)

    await sql(url, `CREATE SCHEMA ${schemaOf(url)} AUTHORIZATION ana`)
    await put(await open(asAna), { items: [item('s', 0)] })
    await sql(url, 'ALTER ROLE ana CONNECTION LIMIT 0')
    expect(await failure(asAna)).toMatch(/^Unreachable: .*too many connections/)
  })

  test('refuses a database that cannot hold all text', async () => {
    const { url } = server()
    await sql(url, `CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`)
    expect(await failure(changed(url, { pathname: 'latin' }))).toMatch(/encoding LATIN1. Use one with UTF8/)
  })

  test.each([
    ['off', 'on'],
    ['remote_apply', 'remote_apply'],
  ])('where synchronous_commit is %s, writes with %s, except to take the turn', async (given, used) => {
    const url = `${server().freshUrl()}&options=-c%20synchronous_commit%3D${given}`
    const backend = await open(url)
    const triggers = ['head', 'parts', 'leases'].map(
      (table) => `CREATE TRIGGER note AFTER INSERT OR UPDATE ON ${table} FOR EACH ROW EXECUTE FUNCTION note();`,
    )
    await sql(
      url,
      `CREATE TABLE seen (setting text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
      ${triggers.join('')}`,
    )
    await backend.look(0, { writer: 'writer', ms: 1000 })
    await put(backend, {})
    await backend.upload('owner', [{ id: 'blob', bytes: new Uint8Array(1) }])
    await backend.renew('lease', '', 1000)
    expect((await sql(url, 'TABLE seen')).flat()).toEqual(['off', used, used, used])
  })

  test('forgets deleted rows only when no look needs them', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    await put(backend, { rows: Object.entries({ old: null, kept: '1' }) })
    await put(backend, { rows: [['recent', null]] })
    await sql(url, `UPDATE head SET revision = ${LOOK_BACK_MAX + 2}`)
    expect(await backend.look(1)).toMatchObject({ whole: true, rows: [['kept', '1']] })
    await sql(url, `UPDATE head SET revision = ${LOOK_BACK_MAX + 1}`)
    expect(await backend.tidy()).toBe(false)
    expect(await backend.look(1)).toMatchObject({ whole: false, rows: [['recent', null]] })
    expect((await sql(url, 'SELECT key FROM ledger ORDER BY key')).flat()).toEqual(['kept', 'recent'])
  })

  test('gives no item that lacks a part, takes no blob that is gone, and drops parts with their item', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    const blob = { id: 'blob', bytes: new Uint8Array(5_000_000) }
    const items = [item('s', 0), blobItem('s', 1, blob), item('s', 2)]
    await expect(backend.commit(commitOf(1, { items }))).rejects.toThrow('deleted before its commit')
    await backend.upload('owner', [blob])
    await put(backend, { items })
    await sql(url, 'DELETE FROM parts WHERE start > 0')
    expect((await backend.read(all('s'), 1 << 30)).map(({ place }) => place)).toEqual([0])
    await dropAll(backend, [all('s')])
    expect(await sql(url, 'SELECT id FROM blobs UNION SELECT blob FROM parts')).toEqual([])
  })

  test('says so when the server has no room', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    await sql(
      url,
      `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
      CREATE TRIGGER no_room BEFORE INSERT ON items EXECUTE FUNCTION no_room()`,
    )
    expect(await failure(url, put(backend, { items: [item('s', 0)] }))).toMatch(/^WatershedError: .* has no room/)
    expect((await backend.look(0)).revision).toBe(0)
  })
})
