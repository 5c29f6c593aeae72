/** A parsed pattern. Options have been applied, so each node means the same wherever it stands. */
export type Node =
  /** `source` is JavaScript that consumes at least one character, and can take a quantifier. */
  | { kind: 'character'; source: string }
  /** `source` is JavaScript that consumes nothing. */
  | { kind: 'anchor'; source: string }
  | { kind: 'sequence'; items: Node[] }
  | { kind: 'choice'; branches: Node[] }
  | { kind: 'capture'; number: number; name: string | undefined; body: Node }
  | { kind: 'atomic'; body: Node }
  | { kind: 'look'; isBehind: boolean; isNegative: boolean; body: Node }
  | { kind: 'repeat'; min: number; max: number; isLazy: boolean; body: Node }
  | { kind: 'reference'; group: number | string; ignoresCase: boolean }

export function canBeEmpty(node: Node): boolean {
  switch (node.kind) {
    case 'character':
      return false
    case 'sequence':
      return node.items.every(canBeEmpty)
    case 'choice':
      return node.branches.some(canBeEmpty)
    case 'capture':
    case 'atomic':
      return canBeEmpty(node.body)
    case 'repeat':
      return node.min === 0 || canBeEmpty(node.body)
    default:
      return true
  }
}
