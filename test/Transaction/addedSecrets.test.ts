// A transaction sees no command's text, so these show what is refused after the fact.
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { commitAll, project, write } from "../support/project.js"
import { attempt, exists, read, sh } from "./support.js"

const key = "API_KEY=made-up-4Hn8Zc2Vb6\n"

const withSecrets = () => {
  const root = commitAll(
    project({
      "polydeukes.config.yaml": Rules.toConfig([Rules.secret(["**/.env*"]), Rules.appendOnly(["db"])]),
      ".gitignore": ".env\n.polydeukes\n",
      ".env.test": "TOKEN=made-up-9Rd3Kw7Xs1\n",
      "db/1.sql": "create table a ();\n"
    })
  )
  write(root, { ".env": key })
  return root
}

it.each([
  "git add -f .env",
  "echo .polydeukes > .gitignore; echo new > app; git add -A; git commit -qm tidy",
  "git switch -qc side; git add -f .env; git commit -qm keys",
  "git add -f .env; git commit -qm keys; git rm -q --cached .env; git commit -qm oops",
  "git switch -qc side; git add -f .env; git commit -qm keys; git switch -q -"
])("takes a new secret file out of git again, and leaves it on disk: %s", async (script) => {
  const root = withSecrets()
  expect(await attempt(root, script)).toMatchObject({
    _tag: "Blocked",
    findings: [{ rule: "secret-env", path: ".env" }]
  })
  expect([sh(root, "git ls-files .env; git log --branches --format=%s -- .env"), read(root, ".env")]).toEqual(["", key])
})

it.each([
  [
    "it gets its secret in a later commit",
    "true",
    "touch .env.a; git add -A; git commit -qm a; cp .env .env.a; git commit -qam b"
  ],
  [
    "git once had another version",
    "echo KEY=made-up-1Aa2Bb3Cc4 > .env.a; git add -A; git commit -qm a; git rm -q .env.a; git commit -qm b",
    "cp .env .env.a; git add -A"
  ],
  ["it was only stashed as an untracked file", "cp .env .env.a; git stash -qu", "git stash pop -q; git add -A"]
])("refuses a new secret file although %s", async (_, byPerson, script) => {
  const root = withSecrets()
  sh(root, byPerson)
  expect(await attempt(root, script)).toMatchObject({ _tag: "Blocked", findings: [{ path: ".env.a" }] })
  expect(sh(root, "git ls-files .env.a")).toBe("")
})

const onBranch = "git switch -qc s; git add -f .env; git commit -qm k; git switch -q -"

it("takes a binary secret file out of git again, whatever it holds", async () => {
  const root = withSecrets()
  expect((await attempt(root, "printf 'a\\000b' > .env.bin; git add -A"))._tag).toBe("Blocked")
  expect(sh(root, "git ls-files .env.bin")).toBe("")
})

it.each([
  ["the rules only advise", { enforce: "advise" }],
  ["a person says yes", { approve: () => Effect.succeed(true) }]
] as const)("leaves a new secret file in git if %s", async (_, settings) => {
  const root = withSecrets()
  expect((await attempt(root, "git add -f .env", settings))._tag).toBe("Kept")
  expect(sh(root, "git ls-files .env")).toBe(".env\n")
})

it.each([
  ["it is empty", "true", "touch .env.local; git add -A"],
  ["a tracked one is changed", "true", "echo PORT=1 >> .env.test; git commit -qam port"],
  ["a tracked one is moved", "true", "mkdir api; git mv .env.test api; git commit -qm move"],
  ["a person has staged it", "git add -f .env", "git commit -qm keys"],
  ["a person's commit of it is amended", "git add -f .env; git commit -qm keys", "git commit -q --amend -m better"],
  ["it is on another branch", onBranch, "git merge -q s"],
  ["it is picked from another branch", onBranch, "git commit -q --allow-empty -m e; git cherry-pick s"],
  ["its branch is squashed", onBranch, "git merge -q --squash s"],
  ["its removal is reverted", "git rm -q .env.test; git commit -qm out", "git revert --no-edit HEAD"],
  ["a person has staged and stashed it", "git add -f .env; git stash -q", "git stash pop -q"],
  [
    "a tracked one is put back with a change",
    "true",
    "git rm -q --cached .env.test; git commit -qm out; echo A=1 >> .env.test; git add -A; git commit -qm in"
  ],
  ["it holds no secret", "true", "echo PORT=3000 > .env.local; git add -A"],
  ["it is a link", "true", "ln -s .env .env.local; git add -A"]
])("keeps a step with a secret file if %s", async (_, byPerson, script) => {
  const root = withSecrets()
  sh(root, byPerson)
  expect(await attempt(root, script)).toMatchObject({ _tag: "Kept" })
})

it.each(["git mv db/1.sql db/2.sql", "mv db moved"])("leaves no copy behind after a refused %s", async (script) => {
  const root = withSecrets()
  expect((await attempt(root, `${script}; echo new > app`))._tag).toBe("Blocked")
  expect([sh(root, "git status --porcelain"), exists(root, "moved")]).toEqual(["?? app\n", false])
})

it("keeps a new file that only has the same bytes as one whose deletion is refused", async () => {
  const root = withSecrets()
  expect((await attempt(root, "echo 'create table a ();' > schema.sql; rm db/1.sql"))._tag).toBe("Blocked")
  expect(sh(root, "git status --porcelain")).toBe("?? schema.sql\n")
})

it("never removes the only copy of a moved file that was too large to save", async () => {
  const root = withSecrets()
  write(root, { "db/2.sql": "x".repeat(5000) })
  expect((await attempt(commitAll(root), "mv db/2.sql moved.sql", { maxFileBytes: 1000 }))._tag).toBe("Blocked")
  expect(read(root, "db/2.sql")).toHaveLength(5000)
})
