import type { Args } from '../../define/types.js'
import { stopBundler } from '../../host/code/bundle.js'
import { type Bundled, hashOfBundle, type Inspected, Inspection } from '../../host/code/inspection.js'
import { link } from '../../host/code/packages.js'
import { loadDefinitions } from '../../instance/load.js'
import { errorFor } from '../../instance/output/dead-letter.js'
import { UsageError, WatershedError } from '../../model/errors.js'

/** An inspection of files that are bundled already. It runs their code, so it belongs in a thread of its own. */
export class Loading extends Inspection {
  /** Of the modules that a file exports. Two that have one name give it twice. */
  async namesIn(text: string): Promise<string[]> {
    const linked = await link(text, hashOfBundle(text))
    try {
      return (await loadDefinitions(linked)).flatMap(({ kind, name }) => (kind === 'stream' ? [] : name))
    } catch (error) {
      // Even of a wrong definition the stack is kept, since it gives the line.
      const { name, message, stack = message } = errorFor(error)
      throw new UsageError(error instanceof WatershedError ? stack.replace(`${name}: `, '') : stack)
    }
  }

  inspectBundles(bundles: Bundled[], args: Args): Promise<Inspected> {
    return this.describeBundles(bundles, args, process.cwd()).finally(stopBundler)
  }
}
