// A transaction sees no command's text, so these show what is refused after the fact.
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
  "git switch -qc side; git add -f .env; git commit -qm keys"
])("takes a new secret file out of git again, and leaves it on disk: %s", async (script) => {
  const root = withSecrets()
  expect(await attempt(root, script)).toMatchObject({
    _tag: "Blocked",
    findings: [{ rule: "secret-env", path: ".env" }]
  })
  expect([sh(root, "git ls-files .env; git log --branches --format=%s -- .env"), read(root, ".env")]).toEqual(["", key])
})

it.each([
  ["a tracked one is changed", "true", "echo PORT=1 >> .env.test; git commit -qam port"],
  ["a tracked one is moved", "true", "mkdir api; git mv .env.test api; git commit -qm move"],
  ["a person has staged it", "git add -f .env", "git commit -qm keys"],
  ["a person's commit of it is amended", "git add -f .env; git commit -qm keys", "git commit -q --amend -m better"],
  ["it is on another branch", "git switch -qc s; git add -f .env; git commit -qm k; git switch -q -", "git merge -q s"],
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
