// A replay log that is being written must not be judged or undone. Its writer says so in the workspace, for this
// process, and in the folder `logs` of the default store, for others. Nothing in the project can claim to be such a log.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { mkdirSync, readFileSync } from "node:fs"
import { onStore } from "../service/attempt.js"
import { unlessMissing } from "../service/files.js"
import { newOwner, ownerState } from "../service/owner.js"
import { Workspace } from "../service/workspace.js"
import { defaultStore, discard, namesIn, writeWhole } from "./home.js"

export const registerOpenLog = (realPath: string): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    yield* (yield* Workspace).openLogs.add(realPath)
    const file = `${defaultStore()}/logs/${newOwner()}`
    const register = onStore(() => {
      mkdirSync(`${defaultStore()}/logs`, { recursive: true, mode: 0o700 })
      writeWhole(file, realPath)
    })
    // A failure is ignored. If the store cannot be written, no other process has a transaction there to warn.
    yield* Effect.ignore(Effect.acquireRelease(register, () => Effect.ignore(onStore(() => discard(file)))))
  })

export const openLogs: Effect.Effect<Array<string>> = Effect.map(Workspace, (workspace) => {
  const folder = `${defaultStore()}/logs`
  const elsewhere = namesIn(folder).flatMap((owner) => {
    if (ownerState(owner) === "ended") discard(`${folder}/${owner}`)
    return unlessMissing(() => readFileSync(`${folder}/${owner}`, "utf8")) ?? []
  })
  return [...new Set([...workspace.openLogs.all(), ...elsewhere])].sort()
})
