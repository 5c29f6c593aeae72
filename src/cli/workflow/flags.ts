import type { PlanOptions } from '../../client/workflows/types.js'
import type { Pairs } from '../options.js'
import { say } from '../output.js'

export interface WorkflowFlags extends Pick<PlanOptions, 'nodes' | 'name' | 'distribution'> {
  arg?: Pairs
}

export function optionsOf({ nodes, name, distribution, arg }: WorkflowFlags): PlanOptions {
  return { nodes, name, distribution, args: arg, onWarning: (warning) => say(`warning: ${warning}`) }
}
