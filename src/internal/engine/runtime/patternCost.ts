// Computes, from a pattern alone, an upper bound on the steps that a backtracking search can take.

/** A part of a pattern can match from one place in at most `factor * (length + 1) ** degree` ways. */
interface Ways {
  readonly factor: number
  readonly degree: number
}

const one: Ways = { factor: 1, degree: 0 }
const none: Ways = { factor: 0, degree: 0 }
const unbounded: Ways = { factor: Infinity, degree: 0 }

const both = (a: Ways, b: Ways): Ways => ({ factor: a.factor * b.factor, degree: a.degree + b.degree })

const either = (a: Ways, b: Ways): Ways => ({ factor: a.factor + b.factor, degree: Math.max(a.degree, b.degree) })

// The first alternative matches `([^/]+/)*`, which is how a glob's `**` is translated. Each repetition must end at a
// slash, so the group costs no more than a simple loop and counts as one atom.
const atoms = /\((?:\?:)?\[\^\/\][+*]\\?\/\)(?=[*+])|\\u\{\w+\}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?<?[:=!]|\?<[^>]*>)?|./
const parts = new RegExp(`(${atoms.source})(?:([*+?]|\\{\\d+,?\\d*\\})\\??)?`, "gs")

const repeated = (ways: Ways, quantifier: string | undefined, isGroup: boolean): Ways => {
  if (quantifier === undefined) return ways
  if (quantifier === "?") return either(ways, one)
  // A counted group is never simple: even if it matches nothing, it is repeated as often as the count says.
  const isSimple = ways.factor === 1 && ways.degree === 0 && !(isGroup && quantifier.startsWith("{"))
  return isSimple ? { factor: 1, degree: 1 } : unbounded
}

/** Counts the ways for a whole search, which starts again at each position unless the pattern is anchored. */
const waysOf = ({ source, multiline }: RegExp): Ways => {
  const outer: Array<{ alternatives: Ways; sequence: Ways }> = []
  let group = { alternatives: none, sequence: one }
  for (const { 0: part, 1: atom = "", 2: quantifier, index } of source.matchAll(parts)) {
    if (atom === "|") group = { alternatives: either(group.alternatives, group.sequence), sequence: one }
    else if (atom.startsWith("(") && !atom.endsWith(")")) {
      outer.push(group)
      group = { alternatives: none, sequence: one }
    } else {
      const isBackreference = /^\\[1-9k]/.test(atom)
      const ways = atom === ")" ? either(group.alternatives, group.sequence) : isBackreference ? unbounded : one
      if (atom === ")") group = outer.pop()!
      // Once a loop at the very end of the pattern has matched, the search is over. So that loop never backtracks.
      const isLast = index + part.length === source.length && ways === one && !quantifier?.startsWith("{")
      if (!isLast) group.sequence = both(group.sequence, repeated(ways, quantifier, atom === ")"))
    }
  }
  const isAnchored = source.startsWith("^") && !multiline && group.alternatives === none
  return both(either(group.alternatives, group.sequence), { factor: 1, degree: isAnchored ? 0 : 1 })
}

interface PatternCost {
  /** The most steps that finding every match takes in a text of this length. */
  readonly steps: (length: number) => number
  readonly isLinear: boolean
}

export const patternCost = (regex: RegExp): PatternCost => {
  const { factor, degree } = waysOf(regex)
  const perWay = factor * regex.source.length
  return {
    isLinear: degree <= 1 && factor < Infinity,
    steps: (length) => {
      let steps = perWay
      for (let i = 0; i < degree; i++) steps *= length + 1
      return steps + length + 50
    }
  }
}
