import type { Collection } from '../../define/collection.js'
import type { Setting } from '../../define/types.js'
import type { WorkflowDefinition } from '../../define/workflow.js'
import { WatershedError } from '../../model/errors.js'
import { declaredIn } from '../outline.js'
import type { Source, Surroundings, Target } from './contract.js'
import { openSource, openTarget } from './open.js'

/** Opens a workflow's files, tables and MongoDB collections, and closes them all in the end. */
export class Places {
  private readonly opened: (Source | Target)[] = []

  constructor(
    private readonly definition: WorkflowDefinition,
    private readonly setting: Setting,
    private readonly signal: AbortSignal,
  ) {}

  source(name: string): Promise<Source> {
    return this.open(name, openSource)
  }

  target(name: string): Promise<Target> {
    return this.open(name, openTarget)
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.opened.splice(0).map((each) => each.close()))
  }

  private async open<Opened extends Source | Target>(
    name: string,
    open: (collection: Collection, surroundings: Surroundings) => Promise<Opened>,
  ): Promise<Opened> {
    const { definition, signal } = this
    const { args, directory, log } = this.setting
    const owner = `Collection "${name}"`
    const collection = declaredIn(definition, args).get(name)
    if (collection === undefined) {
      throw new WatershedError(`${owner} is not declared on this host. Let "collections" depend on "args" alone.`)
    }
    const opened = await open(collection, { owner, workflow: definition.name, directory, log, signal })
    this.opened.push(opened)
    return opened
  }
}
