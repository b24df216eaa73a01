import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { patchHeader, patchHunks } from "../../../src/internal/workspace/transaction/review/patch.js"
import { git, project, write } from "../../support/project.js"
import { read } from "../../Transaction/support.js"

const text = fc
  .array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n", "-- d\n", "e"), { maxLength: 12 })
  .map((lines) => lines.join(""))

it("writes patches that git applies", () => {
  const [root, path] = [project(), 'é "odd"\n\\name']
  const property = fc.asyncProperty(text, text, async (pre, post) => {
    fc.pre(pre !== post)
    const edit = { kind: "modify", path, pre, post } as const
    write(root, { [path]: pre, patch: patchHeader(edit) + patchHunks(edit, 0) })
    git(root, "apply", "--unidiff-zero", "patch")
    expect(read(root, path)).toBe(post)
  })
  return fc.assert(property, { seed: 9, numRuns: 100 })
})
