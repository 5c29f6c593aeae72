import type { Session } from './session.js'

export interface TraceStep {
  stream: string
  offset: number
}

export async function trace(_session: Session, stream: string, offset: number): Promise<TraceStep[]> {
  return [{ stream, offset }]
}
