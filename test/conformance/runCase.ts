import * as Schema from "@effect/schema/Schema"
import { execa } from "execa"
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"

const Strings = Schema.Array(Schema.String)

const Case = Schema.Struct({
  description: Schema.optional(Schema.String),
  args: Schema.optional(Strings),
  env: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.String })),
  tree: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Unknown })),
  stdin: Schema.Unknown,
  expect: Schema.Struct({
    exit: Schema.Number,
    stderr: Schema.optional(Strings),
    stderrExcludes: Schema.optional(Strings),
    rows: Schema.optional(Schema.Array(Strings)),
    log: Schema.optional(Schema.String)
  })
})

// An unknown key could be an expectation, so it fails the case instead of being passed over.
const decodeCase = Schema.decodeUnknownSync(Schema.parseJson(Case), { onExcessProperty: "error" })

const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""))

// A case may put a folder where the log belongs, to make it unwritable.
const logText = (file: string) => (existsSync(file) && statSync(file).isFile() ? readFileSync(file, "utf8") : "")

/** Runs one case in a new root, and lists how the run differs from what the case expects. */
export const runCase = async (source: string, executable: string) => {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pdks-case-")))
  const [root, home] = [join(scratch, "root"), join(scratch, "home")]
  try {
    for (const folder of [root, home]) mkdirSync(folder)
    const now = Date.now()
    const {
      args = [],
      env,
      tree = {},
      stdin,
      expect
    } = decodeCase(
      source
        .replace(/^\uFEFF/, "")
        .replaceAll("@@ROOT@@", () => root)
        .replaceAll("@@HOME@@", () => home)
        .replace(/@@NOW_MS([+-]\d+)?@@/g, (_, offset = 0) => String(now + Number(offset)))
    )
    for (const [name, content] of Object.entries(tree)) {
      mkdirSync(dirname(join(root, name)), { recursive: true })
      writeFileSync(join(root, name), asText(content))
    }
    const log = resolve(root, expect.log ?? ".polydeukes/roi.log")
    const seeded = logText(log).length
    const { exitCode, shortMessage, stdout, stderr } = await execa(executable, ["covenant", "check", ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: home, ...env },
      extendEnv: false,
      input: asText(stdin),
      reject: false,
      stripFinalNewline: false,
      timeout: 60_000
    })
    if (exitCode === undefined) return [shortMessage]
    const rows = JSON.stringify(
      logText(log)
        .slice(seeded)
        // A seeded line that was cut is ended first.
        .replace(/^\n/, "")
        .split("\n")
        .slice(0, -1)
        .map((line) => line.split("\t").slice(1))
    )
    const printed = JSON.stringify(stderr)
    return [
      exitCode !== expect.exit && `exit ${exitCode}, expected ${expect.exit}; stderr ${printed}`,
      stdout !== "" && `stdout is not empty: ${stdout}`,
      expect.stderr?.length === 0 && stderr !== "" && `stderr is not empty: ${printed}`,
      ...(expect.stderr ?? []).map(
        (part) => !stderr.includes(part) && `stderr lacks ${JSON.stringify(part)}: ${printed}`
      ),
      ...(expect.stderrExcludes ?? []).map((part) => stderr.includes(part) && `stderr holds ${JSON.stringify(part)}`),
      expect.rows !== undefined &&
        rows !== JSON.stringify(expect.rows) &&
        `rows ${rows}, expected ${JSON.stringify(expect.rows)}`
    ].filter((difference) => difference !== false)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
