// Every command here is judged as text.
import { expect, it } from "vitest"
import { makeConfigs } from "../../../../src/internal/engine/adapter/configs.js"
import { starterConfig } from "../../../../src/internal/engine/recipes/starter.js"
import { printedSecrets } from "../../../../src/internal/hosts/shared/printedSecrets.js"
import { inputOf, shell } from "../../../support/calls.js"
import { project } from "../../../support/project.js"

const root = project({
  "polydeukes.config.yaml": starterConfig(false),
  ".env": "PORT=3000\nAPI_KEY=made-up-4Hn8Zc2Vb6\n",
  ".env.example": "PORT=3000\nAPI_KEY=\n",
  ".env.development": "PORT=3000\n",
  ".gitignore": ".env\n",
  "api/.env": "TOKEN=made-up-9Rd3Kw7Xs1\r\n"
})
const outside = project({ ".env": "API_KEY=made-up-5Fg1Ym8Qa3\n" })
const { projects } = makeConfigs()
const refused = (commands: Array<string>, showsFailures: boolean) =>
  commands.filter((command) => printedSecrets(projects, root, inputOf(shell(command)), showsFailures).length > 0)

it("refuses under every host what masking would miss", () => {
  const commands = [
    "cut -c1-20 .env",
    "cut -c1-20 < .env || true",
    "cd api && head -c 20 .env",
    "grep API_KEY .env | cut -d= -f2 | cut -c1-8",
    "cat .env | grep -i key | tail -c 9 >&2",
    "sed -E 's/(=.{6}).*/\\1/' .env",
    "awk -F= '{ print $1, substr($2, 1, 6) }' .env",
    "grep -oE 'API_KEY=.{8}' .env",
    "bash -c 'xxd .env*'",
    `cat '${outside}/.env'`
  ]
  expect(refused(commands, false)).toEqual(commands)
})

it("refuses to print whole values only if the command may fail and the host would show that", () => {
  const commands = [
    "diff .env .env.example",
    "diff <(sort .env) .env.example",
    "cat .env .env.missing",
    "cat .env 2>/dev/null; false",
    "cat .env && npm test",
    "cat .env; grep absent .gitignore",
    "grep -v PORT .env; npm test",
    "cat .env | grep made; npm test",
    "grep -A1 PORT .env; npm test",
    "for f in .env api/.env none; do cat $f; done",
    "set -e; cat .env; false; true",
    "cat .env; exit 1; true"
  ]
  expect([refused(commands, true), refused(commands, false)]).toEqual([commands, []])
})

it("lets ordinary work run", () => {
  const commands = [
    "cat .env",
    "ls -a; cat .env api/.env .gitignore",
    "cd api && cat .env | sort | grep TOKEN",
    "grep -n API_KEY .env",
    "diff .env .env.example || true",
    "cat .env .env.local 2>/dev/null || echo 'no such file'",
    "node --env-file .env app.js",
    "source .env && npm test",
    "export $(grep -v '^#' .env | xargs) && npm test",
    'eval "$(cat .env)"; npm test',
    'curl -H "key: $(grep API_KEY .env | cut -d= -f2)" localhost',
    "cp .env .env.bak && ls -l .env && test -f .env && git check-ignore .env && wc -c .env",
    "cat .env > .env.bak && sed -i s/3000/4000/ .env && npm test",
    "echo DEBUG=1 | tee -a .env && npm test",
    "base64 < .env | gh secret set ENV",
    "grep -c API_KEY .env && grep -q API_KEY .env && diff -q .env api/.env",
    "grep .env .gitignore && grep -A 2 .env .gitignore && npm test",
    "grep '^PORT=' .env && cat .env | grep PORT && npm start",
    "cut -d= -f1 .env && sed 's/=.*/=hidden/' .env && awk -F= '{print $1}' .env && grep -o '^[A-Z_]*' .env && false",
    "diff <(cut -d= -f1 .env | sort) <(cut -d= -f1 .env.example | sort)",
    "while IFS== read name value; do echo $name; done < .env",
    "cut -c1-20 .env.example .env.development; false"
  ]
  expect(refused(commands, true)).toEqual([])
})

it("refuses to print a secret file whose values are not read, and nothing else", () => {
  const root = project({
    "polydeukes.config.yaml": starterConfig(false),
    ".git/HEAD": "",
    ".gitignore": "prod.env\n",
    "big/prod.env": "# padding\n".repeat(500_000),
    "keys/client.p12": new Uint8Array([48, 130, 1, 0, 2]),
    "src/a": ""
  })
  const why = (command: string) => printedSecrets(projects, root, inputOf(shell(command)), false)[0]?.message
  const printing = ["cat big/prod.env", "cat big/* | grep KEY", "grep -r KEY", "grep -rn KEY big src", "rg -uu KEY ."]
  for (const command of printing) expect(why(command), command).toMatch(/big\/prod.env.* larger than 4 MiB/)
  for (const command of ["base64 keys/client.p12", "grep -a KEY keys/*", "grep -ra KEY keys"])
    expect(why(command), command).toMatch(/keys\/client.p12.* binary/)
  const others = [
    "grep -r KEY src keys",
    "grep -n KEY keys/*",
    "grep -rl KEY .",
    "rg KEY",
    "cut -d= -f1 big/prod.env",
    "source big/prod.env && npm test",
    "base64 keys/client.p12 | gh secret set KEY"
  ]
  expect(others.filter(why)).toEqual([])
})
