import { shapeOf, usesPanes, type WindowDefinition } from '../../define/window.js'
import { countHooks } from './count-windows.js'
import type { Hooks } from './hooks.js'
import { paneHooks } from './panes.js'
import { sessionHooks } from './sessions.js'
import { timeHooks } from './time-windows.js'

export function windowHooks(definition: WindowDefinition): Hooks {
  const shape = shapeOf(definition.window)
  if (shape.kind === 'session') return sessionHooks(definition, shape.gap)
  const hooks = shape.kind === 'count' ? countHooks : usesPanes(definition) ? paneHooks : timeHooks
  return hooks(definition, shape.size, shape.every)
}
