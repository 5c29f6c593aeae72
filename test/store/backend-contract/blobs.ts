import { randomBytes, randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import type { Backend } from '../../../dist/store/backend.js'
import type { Fresh } from './contract.js'
import { all, blobItem, bytesOn, commitOf, digest, dropAll, item, placesOn, put, textsOn } from './samples.js'

function blob(content: string | Uint8Array) {
  return { id: randomUUID(), bytes: typeof content === 'string' ? new TextEncoder().encode(content) : content }
}

async function owners(backend: Backend): Promise<string[]> {
  return (await backend.looseOwners()).map(({ owner }) => owner).sort()
}

export function blobsContract(fresh: Fresh): void {
  test('a blob of any size becomes an item, beside as many bytes as a commit may carry', async () => {
    const { backend, open } = await fresh()
    const [large, empty] = [blob(randomBytes(40_000_007).subarray(7)), blob('')]
    const inline = randomBytes(Math.min(backend.inlineBytesMax, 20_000_000))
    const digests = [large.bytes, empty.bytes, inline].map(digest)
    await backend.upload('owner', [large, empty])
    expect(digest(large.bytes)).toBe(digests[0])
    await put(backend, { items: [blobItem('s', 0, large), blobItem('s', 1, empty), item('s', 2, inline)] })

    const other = await open()
    const found = await bytesOn(other, 's')
    expect(found.map(digest)).toEqual(digests)
    for (const bytes of found) expect(bytes.buffer.byteLength).toBe(bytes.length)
    expect((await other.list(all('s'), 9)).map(({ size }) => size)).toEqual([40_000_000, 0, inline.length])
    await dropAll(other, [all('s')])
    expect(await placesOn(backend, 's')).toEqual([])
    expect(await owners(backend)).toEqual([])
  })

  test('blobs are loose until a commit that holds gives them to items, and then outlive their owner', async () => {
    const { backend, open } = await fresh()
    const other = await open()
    const [first, second] = [blob('first'), blob('second')]
    const before = (await backend.look(0)).now
    await backend.upload('a', [first])
    await backend.upload('a', [first, second])
    await backend.upload('nobody', [])
    const loose = await other.looseOwners()
    expect(loose).toEqual([{ owner: 'a', uploadedAt: expect.any(Number) }])
    expect(loose[0]!.uploadedAt).toBeGreaterThanOrEqual(before)
    expect(loose[0]!.uploadedAt).toBeLessThanOrEqual((await backend.look(0)).now)

    const items = [blobItem('s', 0, first), blobItem('s', 1, second)]
    expect(await backend.commit(commitOf(2, { items }))).toBe(false)
    expect(await owners(other)).toEqual(['a'])
    await put(other, { items })
    expect(await owners(backend)).toEqual([])

    await backend.upload('a', [first])
    await backend.dropLoose('a', [second.id])
    await backend.dropLoose('a')
    while (await backend.tidy());
    expect(await textsOn(other, 's')).toEqual(['first', 'second'])
    expect(await owners(other)).toEqual([])
  })

  test("dropping loose blobs takes only the owner's, and only those named", async () => {
    const { backend } = await fresh()
    const [dropped, kept, others, last] = [blob('dropped'), blob('kept'), blob('others'), blob('last')]
    await backend.upload('a', [dropped, kept])
    await backend.upload('a/1', [others])
    await backend.upload('b', [last, blob('more')])
    await backend.dropLoose('a', [])
    await backend.dropLoose('a', [dropped.id, randomUUID()])
    await backend.dropLoose('b')
    await backend.dropLoose('unknown')
    expect(await owners(backend)).toEqual(['a', 'a/1'])

    await put(backend, { items: [blobItem('s', 0, kept)] })
    expect(await owners(backend)).toEqual(['a/1'])
    await backend.dropLoose('a')
    await put(backend, { items: [blobItem('s', 1, others)] })
    expect(await textsOn(backend, 's')).toEqual(['kept', 'others'])
  })
}
