import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'
import { postgresSink } from '../../dist/index.js'
import { ascending, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { type PostgresServer, startPostgres } from '../servers/postgres.js'
import { describeWith } from '../servers/programs.js'
import { HOST, sinkPromises } from './database-sinks.js'

let server: PostgresServer
let pool: pg.Pool
let tables = 0

const sql = async (text: string, values?: unknown[]) => (await pool.query(text, values)).rows

async function tableOf(columns: string): Promise<string> {
  const table = `t${++tables}`
  await sql(`CREATE TABLE ${table} (${columns})`)
  return table
}

async function session(): Promise<pg.Client> {
  const client = new pg.Client(server.url)
  await client.connect()
  onTestFinished(() => client.end())
  return client
}

const codeOf = (maker: string, given: string) =>
  `import { ${maker} } from 'watershed-streams'
   export const ${maker}Made = ${maker}({ url: () => process.env.TEST_POSTGRES, ${given} })\n`
const sink = (table: string, options = '') =>
  codeOf('postgresSink', `name: 'save', table: ${JSON.stringify(table)}, ...{ input: 'in' }, ...{ ${options} }`)
const source = (table: string, options = '') =>
  codeOf('postgresSource', `name: 'read', output: 'rows', table: '${table}', poll: 20, ...{ ${options} }`)
const reasonsIn = async (lab: Lab) =>
  (await lab.read('save.dead')).sort((a, b) => a.offset - b.offset).map(({ error }) => error.message)
const arrived = (lab: Lab, values: unknown[]) =>
  eventually(async () => expect(await lab.column('rows')).toEqual(values))

describeWith('postgresql', 'PostgreSQL', () => {
  beforeAll(async () => {
    const unusual = { timezone: 'America/Sao_Paulo', datestyle: 'German', bytea_output: 'escape' }
    server = await startPostgres({ ...unusual, max_prepared_transactions: '2' })
    process.env.TEST_POSTGRES = server.url
    pool = new pg.Pool({ connectionString: server.url }).on('error', () => {})
  })
  afterAll(async () => {
    await pool?.end()
    await server?.stop()
  })

  describe('the sink', () => {
    sinkPromises({
      async freshBin() {
        const table = await tableOf('n int CHECK (n >= 0), k text UNIQUE, v text')
        const own = `WHERE target = '"public"."${table}"'`
        return {
          sink: (options) => sink(table, options),
          definition: postgresSink({ name: 'save', input: 'in', url: server.url, table }),
          rows: () => sql(`TABLE ${table}`),
          empty: () => sql(`TRUNCATE ${table}`),
          forget: () => sql(`DELETE FROM watershed_sinks ${own}`),
          takeBackWrite: () => sql(`UPDATE watershed_sinks SET writes = writes - 1 ${own}`),
        }
      },
      driver: 'pg',
      hook: `import pg from 'pg'
        const { query } = pg.Client.prototype
        pg.Client.prototype.query = function (text) {
          this.writes ||= String(text).startsWith('SAVEPOINT')
          if (text !== 'COMMIT' || !this.writes) return query.call(this, text)
          this.writes = false
          return aroundCommit(() => query.call(this, text))
        };`,
    })

    test('values go in and come back exactly', async ({ lab }) => {
      await sql('CREATE DOMAIN moment AS timestamptz')
      const table =
        await tableOf(`id serial PRIMARY KEY, big int8, exact numeric, real float8, zoned moment, plain timestamp,
        day date, bytes bytea, nested jsonb, grid int8[], words text[], dates timestamptz[], yes bool, "a ""b"".c" text`)
      const records = [
        {
          big: 2n ** 63n - 1n,
          exact: '0.123456789012345678901234567890',
          real: 0.1 + 0.2,
          zoned: new Date('2024-02-29T23:59:59.999Z'),
          plain: new Date('1900-01-01T00:00:00.001Z'),
          day: '2024-02-29',
          bytes: new Uint8Array([0, 92, 255]),
          nested: { at: new Date(5), big: -(2n ** 70n), list: [1, null, { $set: 'x' }], bytes: new Uint8Array([1]) },
          grid: [
            [1, null],
            [2n ** 60n, -4],
          ],
          words: ['NULL', '{"a,\\', '', '😀'],
          dates: [new Date('-000043-03-15T12:00:00Z'), new Date('+012345-01-01T00:00:00Z')],
          yes: false,
          'a "b".c': "'); DROP TABLE t1; --",
        },
        { big: 5, real: Number.NaN, nested: 'just text', zoned: 'infinity', words: [] },
        { real: -0, nested: [1, 2] },
      ]
      await lab.run(sink(table), { in: records })
      expect(await reasonsIn(lab)).toEqual([])
      expect(await sql(`SELECT plain = '1900-01-01 00:00:00.001' AS utc FROM ${table} WHERE id = 1`)).toEqual([
        { utc: true },
      ])
      await lab.run(source(table, 'follow: false'))
      const nulls = Object.fromEntries(Object.keys(records[0]!).map((name) => [name, null]))
      expect(await lab.read('rows')).toEqual(records.map((record, index) => ({ id: index + 1, ...nulls, ...record })))
    })

    test('a missing field takes its default, null stays null, and the order is kept', async ({ lab }) => {
      await sql(`CREATE TABLE "Odd ""name""" (id serial, n int, v text DEFAULT 'default')`)
      const records = [...range(600).map((n) => (n % 2 ? { n } : { n, v: null })), {}]
      await lab.run(sink('Odd "name"'), { in: records })
      expect(await sql('SELECT n, v FROM "Odd ""name""" ORDER BY id')).toEqual(
        records.map((record) => ({ n: null, v: 'default', ...record })),
      )
    })

    test('each kind of refusal is one dead letter', async ({ lab }) => {
      const parent = await tableOf('n int PRIMARY KEY')
      const table =
        await tableOf(`n int, short varchar(3), indexed text UNIQUE, twice int GENERATED ALWAYS AS (2 * n) STORED,
        parent int REFERENCES ${parent} DEFERRABLE INITIALLY DEFERRED`)
      const bad = [
        [{ n: 1.5 }, 'invalid input syntax'],
        [{ n: 2 ** 40 }, 'out of range'],
        [{ short: 'four' }, 'too long'],
        [{ short: 'a\0' }, '\\u0000'],
        [{ short: '\ud800' }, 'surrogate'],
        [{ indexed: range(9000).map(Math.random).join() }, 'index row'],
        [{ parent: 1 }, 'foreign key'],
        [{ shrot: 'a' }, 'Did you mean "short"?'],
        [{ twice: 2 }, 'generates that column'],
      ] as const
      await lab.run(sink(table), { in: bad.flatMap(([record], index) => [...numbered(100, 100 * index), record]) })
      expect(await reasonsIn(lab)).toEqual(bad.map(([, reason]) => expect.stringContaining(reason)))
      expect(ascending((await sql(`SELECT n FROM ${table}`)).map(({ n }) => n))).toEqual(range(900))
    })

    test('an upsert may leave out a required column of a row that is there, and meets new columns', async ({ lab }) => {
      const table = await tableOf('a int, b text, needed text NOT NULL, n int, PRIMARY KEY (a, b)')
      await lab.host(sink(table, `key: ['b', 'a']`))
      await lab.feed('in', [{ a: 1, b: 'x', needed: 'here' }])
      await sql(`ALTER TABLE ${table} ADD more int`)
      await lab.feed('in', [
        { a: 1, b: 'x', n: 1 },
        { a: '1', b: 'x', more: 2 },
        { a: 1, b: 'x' },
        { a: 2, b: 'x', n: 3 },
      ])
      expect(await sql(`TABLE ${table}`)).toEqual([{ a: 1, b: 'x', needed: 'here', n: 1, more: 2 }])
      expect(await reasonsIn(lab)).toEqual([expect.stringContaining('not-null')])
    })

    test('a role with few rights is told what it lacks, and then needs no more', async ({ lab }) => {
      await sql(`CREATE SCHEMA own; CREATE TABLE own.log (n int); CREATE ROLE small LOGIN PASSWORD 'little';
        GRANT USAGE ON SCHEMA own TO small`)
      const code = sink(
        'log',
        `schema: 'own', columns: ['n'], url: 'postgres://small:little@127.0.0.1:${server.port}/postgres'`,
      )
      await lab.ws.write('in', [{ n: 1, other: 2 }])
      await expect(lab.run(code)).rejects.toThrow('lacks INSERT')
      await sql('GRANT INSERT ON own.log TO small')
      const refusal = await lab.run(code).catch((error) => error.message)
      await sql(`${/CREATE TABLE .*/.exec(refusal)![0]}; GRANT SELECT, INSERT, UPDATE ON own.watershed_sinks TO small`)
      await lab.run(code)
      expect(await sql('TABLE own.log')).toEqual([{ n: 1 }])
    })
  })

  test('what cannot work is refused when it is added, with no password in the words', async ({ lab, ws }) => {
    await sql(`CREATE TABLE orders (id uuid PRIMARY KEY, total int, at timestamptz); INSERT INTO orders VALUES (gen_random_uuid());
      CREATE TABLE cached (id int GENERATED ALWAYS AS IDENTITY (CACHE 10) PRIMARY KEY)`)
    const login = (password: string) => `url: 'postgres://watershed:${password}@127.0.0.1:${server.port}/postgres'`
    for (const [code, words] of [
      [sink('order'), 'Did you mean "orders"?'],
      [sink('orders', `columns: ['totl']`), 'Did you mean "total"?'],
      [sink('orders', `key: 'total'`), 'CREATE UNIQUE INDEX ON "public"."orders" ("total")'],
      [sink('orders', 'url: undefined'), 'needs the option "url"'],
      [sink('orders', login('hunter2')), 'password authentication failed'],
      [sink('orders', login('12/hunter2')), 'Percent-encode'],
      [source('orders'), 'needs a "cursor"'],
      [source('orders', `cursor: 'id'`), 'of type uuid'],
      [source('orders', `cursor: 'at'`), 'whose "at" is null'],
      [source('orders', `follow: false, where: 'totl > 1'`), 'column "totl" does not exist'],
      [source('cached'), 'CACHE 1'],
    ]) {
      const message = await ws.add(lab.modules(code!)).then(
        () => 'added',
        (error) => error.message,
      )
      expect(message).toContain(words)
      expect(message).not.toContain('hunter2')
    }
  })

  describe('the source', () => {
    test('a row that commits late is not skipped, and other transactions hold nothing up', async ({ lab }) => {
      const table = await tableOf('n serial PRIMARY KEY')
      const [late, bystander] = [await session(), await session()]
      const insert = () => sql(`INSERT INTO ${table} DEFAULT VALUES`)
      await bystander.query(`BEGIN; CREATE TEMP TABLE other (n int); TABLE ${table}`)
      await insert()
      await lab.host(source(table))
      await arrived(lab, [1])
      // It has drawn its number, and has written nothing yet.
      await late.query(`BEGIN; SELECT nextval('${table}_n_seq')`)
      await insert()
      await sleep(200)
      await late.query(`SAVEPOINT s; INSERT INTO ${table} VALUES (2); PREPARE TRANSACTION 'late'`)
      await sleep(300)
      await late.query(`COMMIT PREPARED 'late'`)
      await late.query(`BEGIN; INSERT INTO ${table} DEFAULT VALUES`)
      await insert()
      await late.query('ROLLBACK')
      await arrived(lab, [1, 2, 3, 5])
    })

    test('a timestamp cursor follows updates, to the microsecond, past a transaction that began earlier', async ({
      lab,
    }) => {
      const table = await tableOf('id int PRIMARY KEY, n int, at timestamptz DEFAULT now()')
      await sql(`CREATE INDEX ON ${table} (at); CREATE ROLE reader LOGIN PASSWORD 'words'; GRANT SELECT ON ${table} TO reader;
        INSERT INTO ${table} SELECT n, n, '2024-01-01Z'::timestamptz + n / 300 * interval '1 us' FROM generate_series(0, 999) n;
        INSERT INTO ${table} VALUES (-1, -1, now() + interval '1 day')`)
      const url = `postgres://reader:words@127.0.0.1:${server.port}/postgres`
      await lab.host(source(table, `url: '${url}', cursor: 'at', delay: 50, asText: ['at']`))
      await arrived(lab, range(1000))
      expect((await lab.column('rows', 'at'))[999]).toBe('2024-01-01 00:00:00.000003+00')
      const late = await session()
      await late.query('BEGIN')
      await sql(`UPDATE ${table} SET n = 1001, at = now() WHERE id = 1`)
      await sleep(400)
      await late.query(`UPDATE ${table} SET n = 1000, at = now() WHERE id = 2; COMMIT`)
      await arrived(lab, range(1002))
    })

    test('without follow it ends, with the chosen rows and columns, and a later run reads what is new', async ({
      lab,
    }) => {
      const table = await tableOf('n serial PRIMARY KEY, kind text, secret text')
      const code = source(table, `follow: false, columns: ['n'], where: 'kind = $1 -- note', parameters: ["it's"]`)
      for (const _ of range(3)) {
        await lab.run(code)
        await sql(`INSERT INTO ${table} (kind) VALUES ('it''s'), ('other')`)
      }
      expect(await lab.read('rows')).toEqual([{ n: 1 }, { n: 3 }])
      await expect(lab.run(source(await tableOf('n serial PRIMARY KEY'), 'follow: false'))).rejects.toThrow(
        'another table',
      )
    })

    test('large rows under a key that does not rise are each read once', async ({ lab }) => {
      const table = await tableOf(
        'id uuid DEFAULT gen_random_uuid(), part text, n int, bulk text, PRIMARY KEY (id, part)',
      )
      await sql(
        `INSERT INTO ${table} (part, n, bulk) SELECT 'p', n, repeat('x', CASE WHEN n = 0 THEN 5e6 ELSE 3e5 END::int) FROM generate_series(0, 39) n`,
      )
      await lab.run(source(table, 'follow: false'))
      expect(ascending(await lab.column('rows'))).toEqual(range(40))
    })

    test('a sequence that starts again is an error', async ({ lab, stderr }) => {
      const table = await tableOf('n int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY')
      await sql(`INSERT INTO ${table} VALUES (DEFAULT), (DEFAULT)`)
      await lab.host(source(table))
      await arrived(lab, [1, 2])
      await sql(`TRUNCATE ${table} RESTART IDENTITY; INSERT INTO ${table} DEFAULT VALUES`)
      await eventually(() => expect(stderr()).toContain('stands below that'))
    })
  })

  test('a table is copied whole under racing writers, kills of the host and crashes of the server', async ({
    lab,
    ws,
  }) => {
    const [from, to] = [await tableOf('n bigserial PRIMARY KEY'), await tableOf('n bigint')]
    await sql(`INSERT INTO ${from} SELECT FROM generate_series(1, 30000)`)
    await ws.add(lab.modules(source(from) + sink(to, `input: 'rows'`)))
    let writing = true
    const writers = range(4).map(async () => {
      const late = `INSERT INTO ${from} SELECT FROM generate_series(1, 3); SELECT pg_sleep(random() / 20)`
      while (writing) await sql(late).catch(() => sleep(20))
    })
    const copied = async () => (await sql(`SELECT count(*)::int FROM ${to}`))[0].count
    const movesOn = async () => {
      const before = await eventually(copied)
      await eventually(async () => expect(await copied()).toBeGreaterThan(before))
    }
    for (const round of range(4)) {
      const host = lab.program(HOST)
      await movesOn()
      if (round % 2) await server.restart(round === 1 ? 'immediate' : 'fast').then(movesOn)
      host.child.kill('SIGKILL')
      await host.ended
      expect(host.output()).not.toContain('Module')
    }
    writing = false
    await Promise.all(writers)
    await ws.startHost()
    const all = await sql(`SELECT n FROM ${from} ORDER BY n`)
    await eventually(async () => expect(await copied()).toBeGreaterThanOrEqual(all.length))
    expect(await sql(`SELECT n FROM ${to} ORDER BY n`)).toEqual(all)
    expect(await lab.count('save.dead')).toBe(0)
  })
})
