import { readFileSync, writeFileSync } from 'node:fs'
import { expect } from 'vitest'
import { tuning } from '../../dist/store/sqlite/tuning.js'
import { type Lab, numbered, test } from '../engine/kit.js'
import { damage } from './damage.js'

const NAMED = /batch at offset 3 of the stream "in" is damaged/

const HARMS = {
  'a flipped bit': (file: string) => damage(file, 'the victim'),
  'a broken chain of pages': (file: string) => {
    const bytes = readFileSync(file)
    // Each page of a long value begins with the number of the next.
    const page = Math.floor(bytes.indexOf('the victim') / tuning.pageBytes)
    bytes.writeUInt32BE(0x7fffffff, page * tuning.pageBytes)
    writeFileSync(file, bytes)
  },
}

async function harmed(lab: Lab, harm: keyof typeof HARMS): Promise<void> {
  await lab.ws.write('in', numbered(3))
  await lab.ws.write('in', [{ n: 3, text: `${'.'.repeat(100_000)}the victim${'.'.repeat(100_000)}` }])
  await lab.ws.write('in', numbered(2, 4))
  await lab.ws.write('other', numbered(1))
  await lab.ws.close()
  HARMS[harm](lab.path('store/watershed.db'))
  lab.ws = await lab.open()
}

const harms = Object.keys(HARMS) as (keyof typeof HARMS)[]

test.for(harms)('a read gives what lies before %s, and then names the batch', async (harm, { lab }) => {
  await harmed(lab, harm)
  const command = lab.command('read', 'in')
  expect(await command.ended).toBe(1)
  expect(command.output()).toMatch(NAMED)
  expect(command.output().match(/"n":\d/g)).toEqual(['"n":0', '"n":1', '"n":2'])
  await expect(lab.read('in', { filter: { n: 5 } })).rejects.toThrow(NAMED)
  expect(await lab.read('in', { last: 2 })).toEqual(numbered(2, 4))
  expect(await lab.ws.streams()).toMatchObject([
    { name: 'in', records: 6, structure: { n: 'number' }, damage: expect.stringMatching(NAMED) },
    { name: 'other', records: 1 },
  ])
})

test.for(harms)('a module stops at %s, and makes neither output nor a dead letter of it', async (harm, { lab }) => {
  await harmed(lab, harm)
  const code = `export const a = defineModule({ name: 'a', input: 'in', output: 'out', process({ n }, { emit }) { emit({ n }) } })`
  await expect(lab.run(code)).rejects.toThrow(NAMED)
  expect((await lab.column('out')).filter((n) => n >= 3)).toEqual([])
  expect(await lab.read('a.dead')).toEqual([])
})
