// Loads a root's rules for code that must know what they guard before it asks the judge.
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import type { Config } from "../../engine/config/config.js"
import { type Claims, claimsOf } from "../../engine/rules/claims.js"
import { Expired, Interrupted } from "../../engine/runtime/deadline.js"
import { shared } from "../service/workspace.js"
import { currentConfig } from "../steps/rules.js"
import { type GuardedTree, guardedTree } from "./guardedTree.js"

export interface ProjectRules extends Claims, GuardedTree {
  readonly root: string
  readonly config: Config
}

const projectsKept = 64

const makeProjectRulesCache = () => {
  const known = new Map<string, ProjectRules>()
  return (root: string, configLayer: string | undefined, config: Config): ProjectRules => {
    const key = `${root}\0${configLayer}`
    if (known.get(key)?.config !== config) {
      const claims = claimsOf(config)
      if (known.size === projectsKept) known.clear()
      known.set(key, { root, config, ...claims, ...guardedTree(root, claims) })
    }
    return known.get(key)!
  }
}

const asRefusal = (defect: unknown): Effect.Effect<never, Unjudged> => {
  if (defect instanceof Interrupted) return Effect.fail(new Unjudged({ kind: "Signal", reason: defect.message }))
  const reason = "a pattern in the config takes too long on a path"
  return defect instanceof Expired ? Effect.fail(new Unjudged({ kind: "Timeout", reason })) : Effect.die(defect)
}

/**
 * Calls `use` with the root's rules. If the config does not load, the result is `undefined`, and the judge will report
 * the fault. `root` must have its links resolved.
 */
export const withProjectRules = <A, R>(
  root: string,
  configLayer: string | undefined,
  use: (project: ProjectRules) => Effect.Effect<A, Unjudged, R>
): Effect.Effect<A | undefined, Unjudged, R> =>
  Effect.flatMap(currentConfig({ root, configLayer }), (config) =>
    config === undefined || config instanceof Fault
      ? Effect.succeed(undefined)
      : Effect.flatMap(shared(makeProjectRulesCache), (rulesOf) => use(rulesOf(root, configLayer, config)))
  ).pipe(Effect.catchAllDefect(asRefusal))
