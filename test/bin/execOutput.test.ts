import { execa } from "execa"
import { expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { bin } from "../support/calls.js"
import { project } from "../support/project.js"
import { env, exists } from "../Transaction/support.js"

const secret = "made-up-8Hq3Vn5Zc1"

const secretProject = () =>
  project({ "polydeukes.config.yaml": Rules.toConfig([Rules.secret(["**/.env"])]), ".env": `API_KEY=${secret}\n` })

/** Runs a line of shell in which `guarded COMMAND` is `exec`. */
const shell = (cwd: string, line: string) =>
  execa("sh", ["-c", `guarded() { "$0" '${bin("pdks-effect")}' exec "$1"; }; ${line}`, process.execPath], {
    cwd,
    env,
    extendEnv: false,
    reject: false
  })

it("masks both streams, also across writes and through /dev/stderr", async () => {
  const command =
    "dd if=.env bs=12 count=1 2>/dev/null; sleep 0.2; dd if=.env bs=12 skip=1 2>/dev/null; cat .env > /dev/stderr; printf made"
  expect(await shell(secretProject(), `guarded '${command}'`)).toMatchObject({
    stdout: "API_KEY=[redacted]\nmade",
    stderr: "API_KEY=[redacted]"
  })
})

it("keeps the order of the two streams where they go to one place, and every byte of a long output", async () => {
  const root = secretProject()
  const lines = 'for n in 1 2 3; do echo $n; echo $n >&2; done; head -c 3000000 /dev/zero | tr "\\0" "\\377"'
  const [guarded, plain] = [
    await shell(root, `guarded '${lines}' 2>&1 | cksum`),
    await shell(root, `(${lines}) 2>&1 | cksum`)
  ]
  expect(guarded.stdout).toBe(plain.stdout)
})

it("lets the command see that its reader has gone", async () => {
  expect((await shell(secretProject(), "guarded yes | head -n 1")).stdout).toBe("y")
})

it("does not wait for a server, which can go on writing its output", async () => {
  const root = secretProject()
  await shell(
    root,
    "guarded '(until test -e go; do sleep 0.05; done; echo late; echo late >&2; touch alive) &'; touch go"
  )
  await expect.poll(() => exists(root, "alive"), { timeout: 60_000 }).toBe(true)
})
