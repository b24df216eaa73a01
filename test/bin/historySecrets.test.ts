import { execa } from "execa"
import { expect, it } from "vitest"
import { bin } from "../support/calls.js"
import { attempt, env, repository } from "../Transaction/support.js"

// A process remembers every secret that it has seen, so the history is read in a new one.
it("masks a secret in the diff of the step that removed it from its file", async () => {
  const secret = "made-up-6Tk2Wd8Jp4"
  const cwd = repository({ ".env": `API_KEY=${secret}\n` })
  const { id } = await attempt(cwd, "cut -d= -f2 .env | sed 's/^/saved /' > copy; echo API_KEY= > .env")
  const { stdout } = await execa(process.execPath, [bin("pdks-effect"), "history", id!], { cwd, env, extendEnv: false })
  expect([stdout.includes("+saved "), stdout.includes(secret)]).toEqual([true, false])
})
