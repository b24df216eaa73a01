import { expect, it } from "vitest"
import { readCheckOutcome } from "../../../src/internal/pdks/reply.js"

const read = (status: number, ...lines: Array<string>) =>
  readCheckOutcome({ status, stdout: new Uint8Array(), stderr: Buffer.from(`${lines.join("\n")}\n`) }, "block", "/p")

it.each([
  ["write would modify protected path my vault/é", "self-mod", "my vault/é"],
  ["write would modify protected path /p/vault/a", "self-mod", "vault/a"],
  ["write would modify protected path /pq/vault/a", "self-mod", "/pq/vault/a"],
  ["rm mentions protected path vault without read-only proof", "shell-mod", "vault"],
  ["tee targets protected path vault", "shell-mod", "vault"],
  ["protected path vault inside an opaque token", "shell-mod", "vault"],
  ["opaque redirect target alongside protected path vault", "shell-mod", "vault"],
  ["untokenizable command line mentions protected path vault", "shell-mod", "vault"],
  ["unjudgeable shell call sh: no command string under any command-arg name", "shell-mod", undefined],
  ["cat names the session transcript /t.jsonl without read-only proof", "transcript-mod", "/t.jsonl"],
  ["discipline 'd' cannot judge a.json: post — the value is not valid JSON", "d", "a.json"],
  ["discipline 'd' broken on -: runs a download", "d", undefined]
])("reads %j", (line, rule, path) => {
  expect(read(2, line).findings).toEqual([{ rule, path, level: "block", message: expect.any(String) }])
})

it("tells a rule's message from its reason, and an advisory from the block beside it", () => {
  const { findings } = read(
    2,
    "write would modify protected path vault/a",
    "discipline 'no-any' broken on vault/a: adds : any (+2) — why: types matter",
    "covenant advisory: 1 verdict(s) recorded as advised, blocked by another verdict"
  )
  expect(findings).toMatchObject([
    { rule: "self-mod", level: "block" },
    { rule: "no-any", level: "advise", message: "adds : any (+2)", why: "types matter" }
  ])
})

it("what was printed never changes the verdict", () => {
  expect(read(0, "write would modify protected path a")).toMatchObject({
    _tag: "Upheld",
    findings: [{ level: "advise" }]
  })
  expect(read(0, "covenant check failed closed: invalid config in x")).toMatchObject({ _tag: "Upheld", findings: [] })
  expect(read(2, "anything")).toEqual({ _tag: "Blocked", reason: "anything\n", findings: [] })
})

it("a fault is found after a launcher's warning, but not inside a rule's message", () => {
  const fault = "covenant check failed closed: invalid config in a: x"
  expect(read(2, "(node:1) Warning: old", fault).fault).toBe("ConfigInvalid")
  expect(read(2, "discipline 'd' broken on a: adds", fault).fault).toBeUndefined()
})

it.each([
  ["covenant check failed closed: no Polydeukes config found in /a", "ConfigMissing"],
  ["covenant check failed closed: failed to parse polydeukes.config.yaml: x", "ConfigInvalid"],
  ["covenant check failed closed: invalid config layer in /a: x", "ConfigInvalid"],
  ["covenant check failed closed: Permission denied (os error 13)", "Evaluation"],
  ["usage: pdks covenant check [--diff]", "Usage"]
])("%j is a fault, not a broken rule", (line, fault) => expect(read(2, line).fault).toBe(fault))
