import { Graph, layout } from '@dagrejs/dagre'

const RANK_GAP = 46
/** An edge runs straight for the length of its arrow's head. */
const HEAD_LENGTH = 7
const NODE_GAP = 28
const ISLAND_GAP = 48
const ASPECT = 1.8

export interface Point {
  x: number
  y: number
}

export interface Size {
  width: number
  height: number
}

export interface Shape {
  nodes: (Size & { id: string })[]
  edges: { from: string; to: string }[]
}

export interface Layout extends Size {
  /** By their centres. */
  boxes: Map<string, Point & Size>
  /** By `edgeIdOf`. */
  paths: Map<string, string>
}

export const edgeIdOf = ({ from, to }: Shape['edges'][number]): string => `${from}\n${to}`

/** Parts that share no edge. Laid out together, they would make one tall column. */
function islandsOf({ nodes, edges }: Shape): Shape[] {
  const islands = new Map(nodes.map((node) => [node.id, { nodes: [node], edges: [] } as Shape]))
  for (const edge of edges) {
    const [kept, joined] = [islands.get(edge.from)!, islands.get(edge.to)!]
    kept.edges.push(edge)
    if (kept === joined) continue
    kept.nodes.push(...joined.nodes)
    kept.edges.push(...joined.edges)
    for (const { id } of joined.nodes) islands.set(id, kept)
  }
  return [...new Set(islands.values())].sort((a, b) => b.nodes.length - a.nodes.length)
}

function laidOut({ nodes, edges }: Shape) {
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: RANK_GAP, nodesep: NODE_GAP })
  for (const { id, width, height } of nodes) graph.setNode(id, { width, height })
  for (const { from, to } of edges) graph.setEdge(from, to, {})
  layout(graph)
  return { nodes, edges, graph, ...(graph.graph() as Size) }
}

/** Level at both ends and at each bend. */
function curveThrough(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1]
    return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`
  })
  return steps.join('')
}

/** From left to right. The same shape always gives the same layout. */
export function layoutOf(shape: Shape): Layout {
  const islands = islandsOf(shape).map(laidOut)
  const area = islands.reduce((sum, { width, height }) => sum + (width + ISLAND_GAP) * (height + ISLAND_GAP), 0)
  const rowWidth = Math.max(Math.sqrt(area * ASPECT), ...islands.map(({ width }) => width))
  const whole: Layout = { width: 0, height: 0, boxes: new Map(), paths: new Map() }
  let corner: Point = { x: 0, y: 0 }
  for (const { nodes, edges, graph, width, height } of islands) {
    if (corner.x + width > rowWidth) corner = { x: 0, y: whole.height + ISLAND_GAP }
    const moved = ({ x, y }: Point): Point => ({ x: Math.round(x + corner.x), y: Math.round(y + corner.y) })
    for (const node of nodes) whole.boxes.set(node.id, { ...node, ...moved(graph.node(node.id)) })
    for (const edge of edges) {
      const [from, to] = [whole.boxes.get(edge.from)!, whole.boxes.get(edge.to)!]
      const route: Point[] = graph.edge(edge.from, edge.to).points.map(moved)
      const ends = [
        { x: from.x + from.width / 2, y: from.y },
        { x: to.x - to.width / 2 - 2 - HEAD_LENGTH, y: to.y },
      ] as const
      // An edge that closes a cycle keeps its own ends, which stay clear of the edges that go forwards.
      const forwards = `${curveThrough([ends[0], ...route.slice(2, -2), ends[1]])}h${HEAD_LENGTH}`
      whole.paths.set(edgeIdOf(edge), to.x > from.x ? forwards : curveThrough(route))
    }
    whole.width = Math.max(whole.width, corner.x + width)
    whole.height = Math.max(whole.height, corner.y + height)
    corner = { x: corner.x + width + ISLAND_GAP, y: corner.y }
  }
  return whole
}
