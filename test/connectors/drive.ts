// Drives connectors as the engine does, on files in a folder that lasts for one test.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type FileSinkOptions, fileSink } from '../../dist/connectors/file-sink.js'
import { type FileSourceOptions, fileSource } from '../../dist/connectors/file-source.js'
import type { SourceYield } from '../../dist/define/source.js'
import type { OpenContext } from '../../dist/define/types.js'
import { arrayOf } from '../../dist/records/batch/scanned.js'
import type { LooseRecord } from '../../dist/records/record.js'

export function folderWith(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'watershed-files-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

export function contextIn(name: string, directory: string, warnings: string[] = []): OpenContext {
  const note = (...parts: unknown[]) => void warnings.push(parts.join(' '))
  const log = Object.assign(note, { info: note, warn: note, error: note })
  return { name, directory, args: {}, log, rank: 0, instances: 1, signal: new AbortController().signal }
}

export type SourceSettings = Omit<FileSourceOptions, 'name' | 'output'>

export function sourceOf(settings: SourceSettings) {
  return fileSource({ name: 'read', output: 'out', ...settings })
}

export async function readFrom(folder: string, settings: SourceSettings, position?: unknown) {
  const warnings: string[] = []
  const yields: SourceYield<LooseRecord, unknown>[] = []
  const context = { ...contextIn('read', folder, warnings), args: settings.args ?? {} }
  for await (const each of sourceOf(settings).read({ ...context, position: structuredClone(position) }))
    yields.push({ ...each, records: arrayOf(each.records) })
  return {
    yields,
    warnings,
    position: yields.at(-1)?.position,
    records: yields.flatMap((each) => each.records),
    lines: yields.flatMap((each) => Array.from(each.origins?.lines ?? [])),
    dead: yields
      .flatMap((each) => each.dead ?? [])
      .map(({ error, record, file, line }) => ({ record, file, line, message: (error as Error).message })),
  }
}

export function readText(path: string, content: string | Uint8Array, settings: Partial<SourceSettings> = {}) {
  return readFrom(folderWith({ [path]: content }), { path, ...settings })
}

/** A sink with a stand-in for the store: `checkpoint` is what was last declared or committed. */
export class DrivenSink {
  checkpoint: unknown
  rejected: { record: LooseRecord; message: string }[] = []
  /** Runs once a declaration is durable. Throwing here is a crash before the write. */
  afterDeclare = () => {}
  readonly #sink
  #resources: unknown

  constructor(
    readonly folder: string,
    settings: Omit<FileSinkOptions, 'name' | 'input'>,
  ) {
    this.#sink = fileSink({ name: 'save', input: 'in', ...settings })
    onTestFinished(() => this.close())
  }

  async check(): Promise<void> {
    await this.#sink.check?.(this.#context())
  }

  async open(): Promise<this> {
    await this.close()
    this.#resources = await this.#sink.open?.(this.#context())
    return this
  }

  async write(records: LooseRecord[]): Promise<void> {
    this.checkpoint = structuredClone(await this.writeWithoutCommit(records))
  }

  async writeWithoutCommit(records: LooseRecord[]): Promise<unknown> {
    for (const record of records) {
      try {
        this.#sink.buffer!(record, this.#resources)
      } catch (error) {
        this.rejected.push({ record, message: (error as Error).message })
      }
    }
    return this.#sink.write([], { ...this.#context(), resources: this.#resources } as never)
  }

  async close(): Promise<void> {
    if (this.#resources !== undefined) await this.#sink.close?.({ resources: this.#resources })
    this.#resources = undefined
  }

  #context() {
    const declare = async (checkpoint: unknown) => {
      this.checkpoint = structuredClone(checkpoint)
      this.afterDeclare()
    }
    return { ...contextIn('save', this.folder), checkpoint: structuredClone(this.checkpoint), declare }
  }
}
