import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { Covenant } from "../../src/Covenant.js"
import { read, repository, script, settled, transaction } from "./support.js"

it("takes it for a no if the changes cannot be read to show them to a person", async () => {
  const root = repository()
  // A program in the background could do this between the verdict and the question.
  const spoil = script(root, "if test -f notes; then rm notes; mkdir notes; fi")
  const result = await transaction(root, script(root, "echo new | tee vault/key notes"), {
    approve: () => Effect.succeed(false)
  }).pipe(
    Effect.updateService(Covenant, ({ check }) => ({ check: (request) => Effect.ensuring(check(request), spoil) })),
    settled
  )
  expect([result._tag, read(root, "vault/key")]).toEqual(["Blocked", "secret\n"])
})
