import { resolve } from 'node:path'
import { bundle, stopBundler } from '../../host/code/bundle.js'
import { link } from '../../host/code/packages.js'
import { reportOf, UsageError, WatershedError } from '../../model/errors.js'
import type { Policy } from '../../model/scaling.js'

/** A file's default export, its export `policy`, or the only function that it exports. */
export async function policyIn(file: string): Promise<Policy> {
  const code = await link(await bundle(resolve(file)).finally(stopBundler), 'policy')
  const exported: Record<string, unknown> = await import(
    `data:text/javascript;base64,${Buffer.from(code).toString('base64')}`
  ).catch((error) => {
    throw new UsageError(`${file} cannot be loaded: ${reportOf(error).message}`)
  })
  const functions = Object.values(exported).filter(isPolicy)
  const policy = [exported.default, exported.policy, functions.length === 1 && functions[0]].find(isPolicy)
  if (policy === undefined) {
    const fact = functions.length === 0 ? 'no function' : 'several functions'
    throw new UsageError(`${file} exports ${fact}. Export the policy as the default, or under the name "policy".`)
  }
  return (situation) => {
    try {
      return policy(situation)
    } catch (error) {
      const { name, message } = reportOf(error)
      const seconds = situation.samples.at(-1)!.at / 1000
      throw new WatershedError(`The policy in ${file} threw after ${seconds} s of the run. ${name}: ${message}`)
    }
  }
}

function isPolicy(value: unknown): value is Policy {
  return typeof value === 'function'
}
