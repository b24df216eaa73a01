import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { keepingHooks } from "../../../../src/internal/hosts/hooks/keepHooks.js"
import { Upheld } from "../../../../src/Verdict.js"
import { create, inputOf } from "../../../support/calls.js"

const upholding = { check: () => Effect.succeed(new Upheld({ advisories: "", findings: [] })) }

const verdictOn = (path: string, text: string) => {
  const request = { repoRoot: "/project", enforce: "block", input: inputOf(create(path, text)) } as const
  return Effect.runSync(Effect.merge(keepingHooks(upholding, "/project").check(request)))._tag
}

it.each([
  ["[features]\nhooks = false", "Blocked"],
  ["[features]\ncodex_hooks=false", "Blocked"],
  ['[hooks.state."a"]\nenabled = false', "Blocked"],
  ['[projects."/project"]\ntrust_level = "untrusted"', "Blocked"],
  ['model = "x"\n[features]\nhooks = true', "Upheld"]
])("%j in Codex's config is %s", (text, verdict) => {
  expect(verdictOn(".codex/config.toml", text)).toBe(verdict)
})

it("guards the settings in another letter case, which is the same file on a disk that folds case", () => {
  expect(verdictOn(".Claude/SETTINGS.json", '{"disableAllHooks":true}')).toBe("Blocked")
})
