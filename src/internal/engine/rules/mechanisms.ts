import { fail } from "../../core/fault.js"
import { own } from "../../core/values.js"
import { quotedList } from "./place.js"
import { relations } from "./relations.js"
import type { Origin } from "./sources.js"

type Axis = "change" | "actor" | "world" | "history"

interface Mechanism {
  readonly axes: ReadonlyArray<Axis>
  readonly relations: ReadonlyArray<string>
  readonly scope?: string
  readonly needsExemption?: true
}

const mechanisms: Readonly<Record<string, Mechanism>> = {
  pairing: { axes: ["world"], relations: ["equal", "subset"] },
  companion: { axes: ["change", "world"], relations: ["implies"] },
  "monotonic-order": { axes: ["change", "world"], relations: ["ordered"] },
  "fingerprint-sync": { axes: ["world"], relations: ["equal"] },
  "producer-owned": { axes: ["actor"], relations: ["empty", "nonEmpty"] },
  "self-absolution-ban": { axes: ["change"], relations: ["unchanged", "empty"] },
  "actor-scope": { axes: ["actor"], relations: ["empty", "nonEmpty"] },
  precedent: { axes: ["history", "world"], relations: ["nonEmpty"] },
  "phase-order": { axes: ["history"], relations: ["ordered"] },
  "turn-locality": { axes: ["history"], relations: ["nonEmpty"] },
  "stated-ground": { axes: ["history"], relations: ["nonEmpty"] },
  "controlled-vocabulary": { axes: ["change", "world"], relations: ["subset"] },
  naming: { axes: ["change"], relations: ["empty", "nonEmpty"], scope: "target.path" },
  "added-only": { axes: ["change"], relations: ["empty"] },
  "one-way-marker": { axes: ["change"], relations: ["subset"] },
  "scoped-valve": {
    axes: ["change", "actor", "world", "history"],
    relations: Object.keys(relations),
    needsExemption: true
  },
  "forbidden-command": { axes: ["change"], relations: ["empty"], scope: "command" }
}

const axisOf = ({ kind }: Origin): Axis =>
  kind === "actor"
    ? "actor"
    : kind === "transcript"
      ? "history"
      : kind === "file" || kind === "sidecar"
        ? "world"
        : "change"

interface DeclarationParts {
  readonly origins: ReadonlyArray<Origin>
  readonly relations: ReadonlyArray<string>
  readonly scope: string | undefined
  readonly hasExemption: boolean
}

const misfit = (name: string, mechanism: Mechanism, shape: DeclarationParts): string | undefined => {
  if (mechanism.needsExemption && !shape.hasExemption) return `'${name}' needs a witness block`
  if (mechanism.scope !== undefined && mechanism.scope !== shape.scope)
    return `'${name}' scopes on '${mechanism.scope}'`
  const axes = shape.origins.map(axisOf)
  const fits =
    axes.every((axis) => mechanism.axes.includes(axis)) &&
    shape.relations.every((op) => mechanism.relations.includes(op))
  if (fits) return undefined
  return (
    `'${name}' expects relations ${quotedList(mechanism.relations)} on axes ${quotedList(mechanism.axes)}; ` +
    `this declaration relates ${quotedList(new Set(shape.relations))} on ${quotedList(new Set(axes))}`
  )
}

/** A mechanism only limits what a declaration may be built from; it plays no part in judging. */
export const checkMechanism = (name: string, shape: DeclarationParts): void => {
  const names = Object.keys(mechanisms)
  const mechanism = own(mechanisms, name)
  const problem = mechanism ? misfit(name, mechanism, shape) : `'${name}' must be one of ${quotedList(names)}`
  if (problem === undefined) return
  const fitting = names.filter((other) => misfit(other, mechanisms[other]!, shape) === undefined)
  const advice =
    fitting.length > 0
      ? `this rule would fit ${quotedList(fitting)}`
      : "only 'scoped-valve' would fit, with a witness block"
  fail(`${problem} — ${advice}`)
}
