// The store must stay private, and must keep whatever an unsettled step still needs.
import * as Effect from "effect/Effect"
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs"
import { expect, it } from "vitest"
import { homeOf } from "../../src/internal/workspace/store/home.js"
import * as Rules from "../../src/Rules.js"
import { project, write } from "../support/project.js"
import { all, attempt, exists, read, repository, script, settled, sh, transaction } from "./support.js"

const withHome = () => {
  const [root, store] = [repository(), project()]
  const home = homeOf(root, store)
  mkdirSync(home)
  return { root, store, home }
}

const refusal = (text: string) => ({ _tag: "Unjudged", reason: expect.stringContaining(text) })

it("runs nothing if the store lies inside the root", async () => {
  const root = repository()
  expect(await attempt(root, "touch ran", { store: `${root}/out/store` })).toMatchObject(refusal("inside the root"))
  expect([exists(root, "ran"), exists(root, "out")]).toEqual([false, false])
})

it.runIf(process.getuid!() === 0)("saves nothing in another user's folder", async () => {
  const { home, root, store } = withHome()
  chownSync(home, 65534, 65534)
  expect(await attempt(root, "touch ran", { store })).toMatchObject(refusal("not this user's folder"))
})

it("closes its folder to other users, also if it was there", async () => {
  const { home, root, store } = withHome()
  chmodSync(home, 0o755)
  await attempt(root, "touch new", { store })
  expect(statSync(home).mode & 0o777).toBe(0o700)
})

it("does not take a lock that another host holds", async () => {
  const { home, root, store } = withHome()
  write(home, { "locks/store/99999999-1-lock@another-host": "" })
  expect(await attempt(root, "touch ran", { store })).toMatchObject(refusal("another host holds"))
})

it("saves the files anew if their saved copies have been written to", async () => {
  const { home, root, store } = withHome()
  await attempt(root, "true", { store })
  await attempt(root, "true", { store })
  sh(home, "for f in packs/*; do sed s/secret/forged/ $f > x; cat x > $f; touch -t 202001010000 $f; done")
  await attempt(root, "rm vault/key", { store })
  expect(read(root, "vault/key")).toBe("secret\n")
})

it("keeps the saved copies of an open step when a later step starts new ones", async () => {
  const { home, root, store } = withHome()
  const inner = transaction(root, Effect.void, { store })
  await settled(
    transaction(root, Effect.all([script(home, "rm cache.json"), inner, script(home, "ls packs > seen")]), { store })
  )
  expect(read(home, "seen").trim().split("\n")).toHaveLength(2)
})

/** The lock keeps the undo from taking the forbidden change out of the index. */
const leavePending = "echo x > vault/key; git add vault/key; touch .git/index.lock"

it("bars the root while an undo is incomplete", async () => {
  const root = repository()
  expect(await attempt(root, leavePending)).toMatchObject({ reason: expect.stringContaining("Not undone") })
  expect([await attempt(root, "touch ran"), exists(root, "ran")]).toMatchObject([refusal("recover"), false])
})

it("bars the root while a whole undo is half done, although what is left breaks no rule", async () => {
  const root = repository()
  await attempt(root, `echo two > app.txt; git add app.txt; ${leavePending}`, all)
  sh(root, "rm .git/index.lock; git reset -q vault")
  expect(await attempt(root, "touch ran")).toMatchObject(refusal("half undone"))
})

it("keeps an unused root that has a pending step", async () => {
  const { home, root, store } = withHome()
  await attempt(root, leavePending, { store })
  sh(home, "touch -t 200001010000 used")
  await attempt(repository(), "touch new", { store })
  expect(existsSync(home) && readdirSync(`${home}/open`)).toHaveLength(1)
})

it("records no secret that a finding names", async () => {
  const secret = "made-up-3Jd9Lb5Ty1"
  const config = Rules.toConfig([Rules.readOnly(["vault/**"])])
  const [root, store] = [repository({ "polydeukes.config.yaml": config, ".env": `API_KEY=${secret}\n` }), project()]
  await attempt(root, `touch vault/${secret}`, { store })
  const records = read(homeOf(root, store), "history/1.jsonl").trim().split(/\n+/)
  expect(JSON.parse(records.at(-1)!).findings).toMatchObject([{ path: "vault/[redacted]" }])
})
