import { describe, expect, it } from "vitest"
import { create, forbid, inputOf, shell } from "../../../support/calls.js"
import { project } from "../../../support/project.js"
import { run, runIn } from "../support.js"

const config = { protectedPaths: ["vault", "app/conf/keys"] }
const reason = (command: string, cwd?: string) => run(config, inputOf(shell(command, cwd))).lines[0]
const plain = (first: string, entry = "vault") => `${first} mentions protected path ${entry} without read-only proof`
const opaque = "protected path vault inside an opaque token"
const unread = "untokenizable command line mentions protected path vault"

describe("mentions", () => {
  it.each([
    ["du va'ul't", plain("du")],
    ["du v\\ault", plain("du")],
    ["du va\\\nult", plain("du")],
    ["du $'vault'", plain("du")],
    ["true && /bin/du --from=./vault//x", plain("/bin/du")],
    ["while x; do du vault; done", plain("do")],
    ["du app/conf", plain("du", "app/conf/keys")],
    ["du app/x/../conf/keys vault", plain("du", "app/conf/keys")],
    ["<vault/a", plain("")],
    ["wc <<<vault", plain("wc")],
    ["wc <<A <<-'B'\nvault\nA\n\tvault\n\tB\ndu vault", plain("du")],
    ["du vault/*", opaque],
    ["du `ls vault`", opaque],
    ['du "$(ls vault)"', opaque],
    ["diff <(ls vault) b", opaque],
    ["du vault > $OUT", "opaque redirect target alongside protected path vault"],
    ["du 'x;vault", unread],
    ["du app; du $(ls vault", unread],
    ['du "`vault"', unread],
    ["date 2>>vault/log", "redirect-write targets protected path vault"],
    ["date >&vault/log", "redirect-write targets protected path vault"],
    ["date &>vault/log", "redirect-write targets protected path vault"],
    ["date | /bin/tee -a -- vault/log", "tee targets protected path vault"],
    ["sed -i.bak -e p vault/a", "sed-in-place targets protected path vault"],
    ["sed -i vault a", plain("sed")],
    ["sed -ni p vault/a", plain("sed")],
    ["sudo tee vault/a", plain("sudo")],
    ["du # vault", undefined],
    ["wc <<A\nvault", undefined],
    ["du vaults host:vault x/app/conf", undefined]
  ])("%j", (command, expected) => expect(reason(command)).toBe(expected))

  it("joins the working directory, except to a program's name and to what is printed", () => {
    const commands = ["du -h", "du", "printf hi", "printf hi > a"]
    expect(commands.map((command) => reason(command, "vault"))).toEqual([
      plain("du"),
      undefined,
      undefined,
      "redirect-write targets protected path vault"
    ])
  })

  it("blocks a shell call with no command", () => {
    expect(run(config, inputOf({ name: "sh", args: { command: 1 } })).rows).toEqual(["blocked shell-mod -"])
  })
})

describe("gaps in what a command shows", () => {
  const rowsOf = (command: string, cwd?: string) =>
    run({ disciplines: [forbid("x", "d")] }, inputOf(shell(command, cwd))).rows
  const doubt = "skipped shell-unjudgeable - no-observation"

  it.each([
    "du $X",
    "A=1 zsh x",
    "(date)",
    "date > ~/a",
    "date > a; pushd b",
    "date >",
    "date <> /dev/null",
    "tee $X",
    "du $'\\x41'"
  ])("%j is doubtful", (command) => expect(rowsOf(command)).toEqual([doubt]))

  it.each(["wc < $F", "date 2>&1", "date $X > /dev/null", "cd a; date > /dev/null", "date > ../a", "du {a,b} ~"])(
    "%j is not",
    (command) => expect(rowsOf(command)).toEqual(["passed covenant-check -"])
  )

  it("records the first write that a rule cannot see", () => {
    expect(rowsOf("date > /dev/null; date > ../b/./c > d", "a")).toEqual(["skipped d b/c no-observation"])
  })
})

describe("file-changing tools", () => {
  it.each([
    [create("x/vault/a"), "vault"],
    [create("vault/../a"), "vault"],
    [create("a/../../b/vault"), "vault"],
    [create("polydeukes.config.yaml"), "polydeukes.config.yaml"],
    [{ name: "write", args: { deep: [{ text: "see (vault)" }] } }, "vault"],
    [create("../b/vault"), undefined],
    [create("/elsewhere/vault"), undefined],
    [create("notes", "vault"), undefined],
    [{ ...create("vault"), name: "unlisted" }, undefined]
  ])("%j", (call, entry) => {
    expect(run(config, inputOf(call)).rows[0]).toMatch(entry ? `blocked self-mod ${entry}` : /^passed/)
  })
})

describe("the transcript", () => {
  const session = { userMessages: [], toolCalls: [], evidencePath: "/home/kim/logs/t.jsonl" }
  const isGuarded = (call) =>
    run({}, { ...inputOf(call), session }).rows[0] === "blocked transcript-mod /home/kim/logs/t.jsonl"

  it.each([
    "~/logs/t.jsonl",
    '"$HOME"/logs/t.jsonl',
    "${HOME}/../kim/logs/t.jsonl",
    "~kim/logs/t.jsonl",
    "-o/../home/kim/logs/t.jsonl",
    "../../../../home/kim/logs/t.jsonl"
  ])("is named by %s", (path) => expect(isGuarded(shell(`du ${path}`))).toBe(true))

  it("is named by a working directory alone", () => {
    const root = project({ "polydeukes.config.yaml": {} })
    const input = { ...inputOf(shell("du .", "t.jsonl")), session: { ...session, evidencePath: `${root}/t.jsonl` } }
    expect(runIn(root, input).rows).toEqual([`blocked transcript-mod ${root}/t.jsonl`])
  })

  it("is one file only, for file-changing tools too", () => {
    const calls = [
      shell("du ~/logs"),
      create("/x/home/kim/logs/t.jsonl"),
      create("~/logs/t.jsonl"),
      { name: "write", args: { a: "to ~/logs/t.jsonl" } }
    ]
    expect(calls.map(isGuarded)).toEqual([false, false, true, true])
  })
})
