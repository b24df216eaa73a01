import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as fs from "node:fs"
import { expect, it } from "vitest"
import * as History from "../../src/History.js"
import { filesIn } from "../commands/snapshot.js"
import { project, write as save, vaultProject } from "../support/project.js"
import { all, settled, transaction } from "./support.js"
import { apply, operation } from "./trees.js"

it('under `undo: "all"`, undoes any changes to any tree exactly, and writes through no link', () => {
  const operations = fc.array(operation, { maxLength: 14, size: "max" })
  const property = fc.asyncProperty(
    operations,
    fc.array(operations, { minLength: 2, maxLength: 2 }),
    async (tree, rounds) => {
      const [root, outside] = [vaultProject(), project({ a: "outside" })]
      const untouched = filesIn(outside)
      for (const each of tree) apply(root, outside, each)
      for (const changes of rounds) {
        const before = filesIn(root)
        const change = () => changes.forEach((each) => apply(root, outside, each))
        const action = Effect.sync(() => [change(), fs.writeFileSync(`${root}/vault`, "")])
        expect((await settled(transaction(root, action, all)))._tag).toBe("Blocked")
        expect([filesIn(root), filesIn(outside)]).toEqual([before, untouched])
        // The next round starts from another tree, with a store that is warm and out of date.
        change()
      }
    }
  )
  return fc.assert(property, { seed: 9, numRuns: 60 })
})

it("by default a bystander loses nothing, what stays is Upheld, and `undo` gives back the bytes", () => {
  const operations = fc.array(operation, { maxLength: 8, size: "max" })
  const property = fc.asyncProperty(
    operations,
    operations,
    operations,
    operations,
    async (tree, free, guarded, bystander) => {
      const [root, twin, outside] = [vaultProject(), project(), project()]
      const inEach = (folder: string, changes: typeof tree, base = root) =>
        changes.forEach((each) => apply(`${base}/${folder}`, outside, each))
      for (const base of [root, twin]) {
        save(base, { "free/kept": "", "vault/kept": "" })
        for (const folder of ["free", "vault"]) inEach(folder, tree, base)
      }
      const [before, vault] = [filesIn(root), filesIn(`${root}/vault`)]
      const action = Effect.sync(() => {
        inEach("free", free)
        inEach("vault", guarded)
        save(root, { "vault/new": "" })
        inEach("free", bystander)
      })
      expect((await settled(transaction(root, action)))._tag).toBe("Blocked")
      inEach("free", [...free, ...bystander], twin)
      expect([filesIn(`${root}/free`), filesIn(`${root}/vault`)]).toEqual([filesIn(`${twin}/free`), vault])

      const [{ id }] = await Effect.runPromise(History.list({ repoRoot: root }))
      const left = filesIn(root)
      const undone = await Effect.runPromise(History.undo({ repoRoot: root, id }))
      expect(filesIn(root)).toEqual(before)
      if (undone.id !== undefined) await Effect.runPromise(History.undo({ repoRoot: root, id: undone.id }))
      expect(filesIn(root)).toEqual(left)
    }
  )
  return fc.assert(property, { seed: 19, numRuns: Number(process.env.RUNS ?? 60) })
})
